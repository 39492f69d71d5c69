"""Exports labels as CSV, and imports those that a model has made."""

import re
from collections.abc import Iterator
from uuid import UUID

from django.db import transaction

from humangap.common.errors import Refusal
from scoring.io import names, tables
from sessions.models import MAX_NOTE_LENGTH, Attempt, Cause, Label, Maker, State

MAX_NAME_LENGTH = 200
AT_ONCE = 500
HEADINGS = {
    "attempt": "attempt",
    "task": "attempt__version__task_id",
    "category": "attempt__version__category",
    "actor": "attempt__actor",
    "maker": "maker",
    "made_by": "made_by",
    "cause": "cause",
    "step": "step",
    "note": "note",
    "saved": "saved",
}
CAUSES = {tables.normal_heading(cause): cause for cause in Cause.values}


def exported() -> list[dict[str, object]]:
    labels = Label.objects.filter(attempt__is_erased=False).order_by("attempt__created", "id")
    return [dict(zip(HEADINGS, row, strict=True)) for row in labels.values_list(*HEADINGS.values())]


def store(content: bytes, name: object, model: str) -> int:
    """Import the whole file or nothing, replacing that model's labels of the same attempts."""
    model = names.tidy(model)
    if not (0 < len(model) <= MAX_NAME_LENGTH and model.isprintable()):
        raise Refusal(f"Give the model a name of 1 to {MAX_NAME_LENGTH} printable characters.")
    labels: dict[UUID, tuple[str, Label]] = {}
    for row in tables.read(content, name, required=["attempt", "cause"]):
        if "".join(row.cells.values()) == "```":  # models like to wrap a table in Markdown
            continue
        where = f"{name}, row {row.number}"
        label = _label(row.cells, where, model)
        if label.attempt_id in labels:
            raise Refusal(f"{where}: an earlier row has the same attempt. Remove one.")
        labels[label.attempt_id] = where, label
    if not labels:
        raise Refusal(f"{name} has no label below its headings. Is it the right file?")
    with transaction.atomic():
        steps = dict(_steps(list(labels)))
        for where, label in labels.values():
            _check(label, steps.get(label.attempt_id), where)
        Label.objects.bulk_create(
            [label for _, label in labels.values()],
            batch_size=AT_ONCE,
            update_conflicts=True,
            unique_fields=["attempt", "maker", "made_by"],
            update_fields=["cause", "step", "note", "saved"],
        )
    return len(labels)


def _label(cells: dict[str, str], where: str, model: str) -> Label:
    try:
        attempt = UUID(names.tidy(cells["attempt"]))
    except ValueError:
        raise Refusal(
            f"{where}: {cells['attempt'][:60]!r} is not an attempt's id. Give the whole id."
        ) from None
    maker = tables.normal_heading(cells.get("maker", ""))
    made_by = names.tidy(cells.get("made by", ""))
    if maker not in ("", Maker.MODEL) or made_by not in ("", model):
        raise Refusal(
            f"{where}: its `maker` or `made_by` is not the model {model!r}. "
            "Keep only the labels which that model made."
        )
    if not (cause := CAUSES.get(tables.normal_heading(cells["cause"]))):
        causes = ", ".join(Cause.values)
        raise Refusal(f"{where}: {cells['cause'][:60]!r} is not a cause. Use one of {causes}.")
    if len(note := cells.get("note", "")) > MAX_NOTE_LENGTH:
        raise Refusal(f"{where}: the note has over {MAX_NOTE_LENGTH} characters. Shorten it.")
    step = _step(cells.get("step") or cells.get("first wrong step", ""), where)
    return Label(
        attempt_id=attempt, maker=Maker.MODEL, made_by=model, cause=cause, step=step, note=note
    )


def _step(text: str, where: str) -> int | None:
    if not text:
        return None
    # pandas writes 3.0 in a column with gaps. 1.000 could mean a thousand.
    if not (found := re.fullmatch(r"0*([1-9][0-9]{0,8})([.,]00?)?", text)):
        raise Refusal(
            f"{where}: {text[:60]!r} is not a step. Give a whole number from 1, or nothing."
        )
    return int(found[1])


def _steps(ids: list[UUID]) -> Iterator[tuple[UUID, int]]:
    for first in range(0, len(ids), AT_ONCE):
        some = Attempt.objects.filter(id__in=ids[first : first + AT_ONCE], is_erased=False)
        for key, state, steps in some.values_list("id", "state", "steps"):
            if state == State.FINISHED:
                yield key, steps


def _check(label: Label, steps: int | None, where: str) -> None:
    if steps is None:
        raise Refusal(f"{where}: no finished attempt has the id {label.attempt_id}. Remove it.")
    if label.step and label.step > steps:
        raise Refusal(f"{where}: the step {label.step} is past the attempt's {steps}. Correct it.")
