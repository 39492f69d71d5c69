import pytest

from sessions.lifecycle import transitions
from sessions.models import Kind


@pytest.fixture
def researcher(django_user_model, client, host):
    user = django_user_model.objects.create_user("researcher")
    client.force_login(user)
    return user


@pytest.fixture
def start(make_task, researcher):
    """Starts an attempt. No worker runs: a test does their work with `work.do_next`."""

    def start(kind=Kind.HUMAN, seed=0, **changes):
        terms = transitions.Terms(kind, "researcher", researcher, is_replaceable=kind == Kind.AGENT)
        return transitions.start(make_task(**changes), seed, terms)

    return start
