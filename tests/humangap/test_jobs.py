"""Announcements through a real Redis, and the background jobs that they wake."""

import pytest
from django.db import OperationalError, transaction

from humangap import jobs
from sessions import notify
from sessions.lifecycle import transitions
from sessions.models import Kind, State
from tests import servers

pytestmark = pytest.mark.django_db(transaction=True)

NEVER = 3600


@pytest.fixture
def redis(settings):
    with servers.redis() as server:
        settings.REDIS_URL = server.url
        notify.redis.cache_clear()
        yield server
    notify.redis.cache_clear()


def run_job(steps, *topics, every=NEVER):
    """Run a job that takes one of these steps each time, until none is left."""

    def take_step():
        steps.pop(0)()
        if not steps:
            raise SystemExit

    def give_up():
        if next(calls):
            pytest.fail("The job was not run again.")

    calls = iter([False, True])
    with pytest.raises(SystemExit):
        jobs._run_forever([jobs.Job(take_step, every, topics), jobs.Job(give_up, 30)])


def test_a_topic_is_announced_to_its_subscribers_once_the_change_is_committed(redis):
    subscription = notify.Subscription("ours", "also ours")
    while "also ours" not in subscription.wait(30):  # Redis confirms each topic in turn
        pass
    with pytest.raises(OperationalError), transaction.atomic():
        notify.publish("also ours")
        raise OperationalError
    notify.publish("theirs", "ours")
    assert subscription.wait(30) == {"ours"}


def test_a_finished_attempt_wakes_a_job(redis, host, make_task):
    attempt = transitions.start(make_task(), 0, transitions.Terms(Kind.HUMAN, "someone"))
    # A job also runs at the start, and once it has subscribed.
    run_job([list, lambda: transitions.void(attempt, "It broke."), list], State.FINISHED)


def test_jobs_poll_while_redis_is_down_and_are_woken_again_afterwards(redis):
    run_job([list, redis.stop, list, redis.start, lambda: notify.publish("it"), list], "it")


def test_a_job_that_fails_is_tried_again(caplog):
    def lose_database():
        raise OperationalError("It is restarting.")

    run_job([lambda: 1 / 0, lose_database, list], every=0)
    assert [it.levelname for it in caplog.records] == ["ERROR", "WARNING"]
