"""Finds what a word on the command line stands for."""

from django.contrib.auth.models import User

from humangap.studies.models import Study
from scoring.catalog import MIN_ID_PREFIX
from vm_gateway.errors import Refusal


def find_study(word: str) -> Study:
    found = [it for it in Study.objects.all() if str(it.pk).startswith(word.strip().lower())]
    if len(word) < MIN_ID_PREFIX or len(found) != 1:
        raise Refusal(f"There is no study {word!r}. `humangap study list` shows the ids.")
    return found[0]


def find_user(name: str) -> User:
    if not (user := User.objects.filter(username=name).first()):
        raise Refusal(f"There is no account {name!r}. Make it with: humangap createsuperuser")
    return user


def default_owner() -> User | None:
    return User.objects.first() if User.objects.count() == 1 else None
