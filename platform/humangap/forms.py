from django import forms

from scoring import scripts
from scoring.tasks import MAX_SEED
from scoring.textfiles import MAX_TEXT_BYTES
from vm_gateway.errors import Refusal


class SeedForm(forms.Form):
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, required=False)


class ScriptForm(forms.Form):
    name = forms.CharField(max_length=100, initial="example")
    script = forms.CharField(
        max_length=MAX_TEXT_BYTES,
        initial="pyautogui.click(640, 400)\nDONE",
        widget=forms.Textarea({"rows": 8, "spellcheck": "false", "wrap": "off"}),
    )

    def clean_script(self) -> str:
        text: str = self.cleaned_data["script"]
        try:
            scripts.parse(text, "The script")
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from refusal
        return text
