"""The forms on a task's page: its seed, and a script to run."""

from typing import Any

from django import forms

from humangap.common.errors import Refusal
from scoring.io.textfiles import MAX_TEXT_BYTES
from scoring.scripts import script_parser
from scoring.tasks.task import MAX_SEED


class SeedForm(forms.Form):
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, required=False)


class ScriptField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_TEXT_BYTES, **options)

    def clean(self, value: Any) -> str:
        text: str = super().clean(value)
        try:
            script_parser.parse(text, "The script")
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from refusal
        return text


class ScriptForm(forms.Form):
    name = forms.CharField(max_length=100, initial="example")
    script = ScriptField(
        initial="pyautogui.click(640, 400)\nDONE",
        widget=forms.Textarea({"rows": 8, "spellcheck": "false", "wrap": "off"}),
    )
