"""Text from outside is cleaned and cut however it reaches the database."""

import pytest

from sessions.models import Attempt, Turn

pytestmark = pytest.mark.storage

GIVEN, CLEANED = "a\0b\ud800", "ab?"
VALUES = {"model": GIVEN + "x" * 200, "reply": GIVEN, "prompt": [{GIVEN: [GIVEN, 1]}]}


@pytest.mark.parametrize("way", ["save", "update", "bulk_create", "bulk_update"])
def test_each_way_of_writing(start, way):
    plain = {"attempt": start(), "number": 1, "input_tokens": 0, "output_tokens": 0}
    turn = Turn(model_seconds=0, prompt=[], **plain)
    if "update" in way:
        turn.save()
    vars(turn).update(VALUES)
    {
        "save": turn.save,
        "update": lambda: Turn.objects.update(**VALUES),
        "bulk_create": lambda: Turn.objects.bulk_create([turn]),
        "bulk_update": lambda: Turn.objects.bulk_update([turn], [*VALUES]),
    }[way]()
    stored = (CLEANED + "x" * 197, CLEANED, [{CLEANED: [CLEANED, 1]}])
    assert Turn.objects.values_list(*VALUES).get() == stored


def test_a_lookup_is_cleaned_and_not_cut(start):
    start()
    Attempt.objects.update(actor="x" * 200, cause=GIVEN * 1000)
    assert Attempt.objects.get(actor="x" * 200 + "\0").cause == (CLEANED * 1000)[:2000]
    assert not Attempt.objects.filter(actor="x" * 201).exists()
