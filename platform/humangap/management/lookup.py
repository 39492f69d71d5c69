"""Finds what a word on the command line stands for."""

from typing import TypeVar

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet

from humangap.common.errors import Refusal
from humangap.studies.models import Study
from scoring.tasks.catalog import MIN_ID_PREFIX

Row = TypeVar("Row", bound=Model)


def by_id(rows: QuerySet[Row], word: str, noun: str, listing: str) -> Row:
    """By its id, or the start of that."""
    start = word.strip().lower()
    found = [it for it in rows.values_list("pk", flat=True) if str(it).startswith(start)]
    if len(start) < MIN_ID_PREFIX or len(found) != 1:
        raise Refusal(f"There is no {noun} with that id. `humangap {listing}` shows the ids.")
    return rows.get(pk=found[0])


def find_study(word: str) -> Study:
    return by_id(Study.objects.all(), word, "study", "study list")


def find_user(name: str) -> User:
    if not (user := User.objects.filter(username=name).first()):
        raise Refusal(f"There is no account {name!r}. Make it with: humangap createsuperuser")
    return user


def default_owner() -> User | None:
    return User.objects.first() if User.objects.count() == 1 else None
