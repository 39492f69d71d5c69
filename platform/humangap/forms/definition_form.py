"""The base of the forms for a study and for a model, each made from a pydantic definition."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any, Literal, get_args, get_origin

from django import forms
from django.contrib import messages
from django.http import HttpRequest, QueryDict
from django.utils.text import Truncator, capfirst
from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from scoring.tasks.instances import digest

ERROR_TEXTS = {
    "greater_than": "Enter more than {gt}.",
    "greater_than_equal": "Enter {ge:,} or more.",
    "less_than": "Enter less than {lt}.",
    "less_than_equal": "Enter {le:,} or less.",
    "decimal_max_places": "Use at most {decimal_places} decimal places.",
    "string_too_long": "Use at most {max_length:,} characters.",
    "string_pattern_mismatch": "It is too long, or has a character that cannot be in it.",
    "too_short": "Choose at least {min_length}.",
    "too_long": "These are {actual_length:,}, and at most {max_length:,} are allowed.",
}
VALUE_WORDS = {"True": "ticked", "False": "not ticked", "": "empty"}
_ASSIGNED = re.compile(r'(\w+) = "([\w-]+)"')
_KEY = re.compile(r"\b[a-z]+(?:[._][a-z]+)+\b")


class DefinitionForm(forms.Form):
    """Saves only what its user changed, since someone else may have saved while it was open.

    The hidden field `shown` holds a checksum of each value that the page began with.
    """

    shown = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(
        self, data: QueryDict | None, fields: dict[str, forms.Field], stored: dict[str, Any]
    ) -> None:
        self._stored = {name: it.prepare_value(stored.get(name)) for name, it in fields.items()}
        shown = " ".join(_checksum(name, value) for name, value in self._stored.items())
        super().__init__(data, initial=stored | {"shown": shown}, label_suffix="")
        self.fields |= fields
        self.changed_meanwhile = self.changed_since(self.data.get("shown", ""))
        self._clashes: list[str] = []
        if data is not None:
            self.data = self._merged(data)
            self.data["shown"] = shown

    def changed_since(self, shown: str) -> list[str]:
        if not (checksums := set(shown.split())):
            return []
        return [name for name, it in self._stored.items() if _checksum(name, it) not in checksums]

    def labels(self, names: list[str]) -> str:
        return ", ".join(f"“{self.fields[name].label}”" for name in names)

    def mention_what_was_kept(self, request: HttpRequest) -> None:
        if names := self.labels(self.changed_meanwhile):
            messages.info(request, f"What was changed after you opened the page is kept: {names}.")

    def edited(self) -> dict[str, Any]:
        """The valid values that differ from those stored."""
        return {
            name: self.cleaned_data[name]
            for name, stored in self._stored.items()
            if name in self.cleaned_data and _text(self[name].value()) != _text(stored)
        }

    def clean(self) -> None:
        for name in self._clashes:
            theirs = Truncator(_text(self._stored[name])).chars(200)
            theirs = VALUE_WORDS.get(theirs, f"“{theirs}”")
            self.add_error(
                name,
                f"This was changed after you opened the page, and is now {theirs}. "
                "Save again to replace that with what is here.",
            )

    def add_validation_errors(self, errors: ValidationError) -> None:
        marked = set(self.errors)
        for error in errors.errors():
            paths = (".".join(map(str, error["loc"][:depth])) for depth in (2, 1))
            if not (name := next((it for it in paths if it in self.fields), None)):
                # Settings that do not fit together may do so once the others are corrected.
                if not marked:
                    self.refuse(_error_text(error))
            elif name not in marked:
                place = [f"Number {it + 1}: " for it in error["loc"] if isinstance(it, int)]
                self.add_error(name, "".join(place[:1]) + _error_text(error))

    def refuse(self, reason: str, other_labels: Mapping[str, str] | None = None) -> None:
        """Show the reason as an error of the first setting that it names."""
        labels = {name: str(field.label) for name, field in self.fields.items()}
        name = next((key for key in _KEY.findall(reason) if key in labels), None)
        self.add_error(name, in_words(reason, {**(other_labels or {}), **labels}))

    def _merged(self, sent: QueryDict) -> QueryDict:
        data, checksums = sent.copy(), sent.get("shown", "").split()
        for name in self.changed_meanwhile:
            typed, stored = self[name].value(), self._stored[name]
            if _checksum(name, typed) in checksums:
                data.setlist(name, stored if isinstance(stored, list) else [_text(stored)])
            elif _text(typed) != _text(stored):
                self._clashes.append(name)
        return data


def in_words(text: str, labels: Mapping[str, str]) -> str:
    """Replace the keys by which a refusal names settings with their labels on the page."""

    def assigned(found: re.Match[str]) -> str:
        return f"the {labels[found[1]].lower()} “{found[2]}”" if found[1] in labels else found[0]

    text = _ASSIGNED.sub(assigned, text)
    return _KEY.sub(lambda key: f"“{labels[key[0]]}”" if key[0] in labels else key[0], text)


def field_for(info: FieldInfo) -> forms.Field:
    """The form field for a setting with one value. The definition checks its limits."""
    kinds = (info.annotation, *get_args(info.annotation))
    may_be_empty = type(None) in kinds
    if get_origin(info.annotation) is Literal:
        return forms.ChoiceField(choices=[(each, each) for each in kinds[1:]])
    if bool in kinds:
        return forms.BooleanField(required=False)
    if date in kinds:
        widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
        return forms.DateField(required=not may_be_empty, widget=widget)
    if int in kinds:
        return forms.IntegerField(required=not may_be_empty)
    if any(it in (float, Decimal) for kind in kinds for it in (kind, *get_args(kind))):
        return forms.DecimalField(required=not may_be_empty)
    return forms.CharField(required=info.is_required())


def _error_text(error: ErrorDetails) -> str:
    if error["type"] == "value_error":
        return capfirst(re.sub(r"^found .*?['\"]\. ", "", str(error["ctx"]["error"])))
    words = ERROR_TEXTS.get(error["type"])
    return words.format_map(error["ctx"]) if words else f"{error['msg']}."


def _text(value: Any) -> str:
    """A value as text, equal for what is stored and for what a browser sends back unedited."""
    if isinstance(value, list):
        return ", ".join(sorted(value))
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


def _checksum(name: str, value: Any) -> str:
    return digest([name, _text(value)])[:12]
