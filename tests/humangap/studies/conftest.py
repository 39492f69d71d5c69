import pytest
from django.urls import reverse

from humangap.studies import rounds
from sessions.models import Purpose
from tests.humangap.studies.crowd import definition


@pytest.fixture
def owner(django_user_model, client, host):
    user = django_user_model.objects.create_user("owner")
    client.force_login(user)
    return user


@pytest.fixture
def launch(owner):
    def launch(purpose=Purpose.STUDY, study=None, **changes):
        round = rounds.open_round(study or rounds.create(definition(**changes), owner), purpose)
        round.link = reverse("enter", args=[round.key])
        return round

    return launch
