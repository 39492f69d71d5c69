"""Participants at the real pages, with the test in the place of the workers and the desktops."""

import re
from datetime import timedelta

from django.db.models import F
from django.test import Client
from django.utils import timezone

from humangap.studies import periodic
from humangap.studies.design import texts
from humangap.studies.design.definition import Definition
from humangap.studies.models import Entry, Participant
from sessions.eventlog import timeline
from sessions.lifecycle import conditions, leases, transitions
from sessions.models import Attempt, Host, State
from vm_gateway.capture import events

TASKS = ["file-invoice", "clear-backups", "total-expenses", "sort-stock"]
DEVICE = {"width": 1400, "height": 800, "pixel_ratio": 1, "round_trip_ms": 30, "has_mouse": "on"}


def definition(**changes):
    desktops = {"allow_sandbox": texts.SANDBOX_OVERRIDE} | changes.pop("desktops", {})
    given = {
        "title": "Office work",
        "contact": "lab@example.org",
        "tasks": TASKS,
        "desktops": desktops,
    }
    return Definition.model_validate(given | changes)


def sweep():
    Host.objects.update(seen=timezone.now())
    periodic.advance_rounds()


def pass_time(seconds, *, present=()):
    earlier = {name: F(name) - timedelta(seconds=seconds) for name in ("seen", "since")}
    Participant.objects.update(**earlier)
    for person in present:
        person.look()
    sweep()


def finish(attempt, score, ending="done", seconds=60):
    """As a worker would."""
    attempt.refresh_from_db()
    instance = f"{attempt.version_id} {attempt.seed}"
    result = {
        "seconds": seconds,
        "conditions": conditions.of(instance, attempt.time_limit, attempt.briefing),
        "finished": timezone.now(),
        **timeline.totals(attempt),
    }
    if score is not None:
        result |= {"ending": ending, "score": attempt.scores.create(value=score, checks=[])}
    leases.move(attempt, State.FINISHED, **result)


def log(attempt, *logged):
    for n, event in enumerate(logged):
        attempt.events.create(n=n, kind=event.kind, line=event.model_dump_json())


class Person:
    def __init__(self, link, *, press_begin=True):
        self.client = Client()
        self.response = self.client.get(link, follow=True)
        if press_begin and self.page == "welcome":
            self.response = self.client.post(link, follow=True)
        self.url = self.response.request["PATH_INFO"]

    @property
    def page(self):
        return re.search(r'data-page="(\w+)"', self.response.text)[1]

    @property
    def entry(self):
        return Entry.objects.get(id=self.url.split("/")[-2])

    @property
    def attempt(self):
        return self.entry.participant.attempt

    @property
    def code(self):
        assert self.look().page == "out"
        return re.search(r'data-code="(\w+)"', self.response.text)[1]

    def look(self):
        self.response = self.client.get(self.url)
        return self

    def press(self, *names, **values):
        self.response = self.client.post(self.url, dict.fromkeys(names, "") | values, follow=True)
        return self

    def queue(self):
        return self.press("agree").press(**DEVICE)

    def get_desktop(self):
        sweep()
        leases.move(self.attempt, State.READY, host="local", prepared=timezone.now())
        assert self.look().page == "ready"
        return self

    def start(self):
        self.get_desktop().press("start", attempt=self.attempt.id)
        assert self.attempt.state == State.BEGINNING
        leases.move(attempt := self.attempt, State.RUNNING, began=timezone.now())
        self.look()
        return attempt

    def work(self, score=1, **details):
        attempt = self.start()
        log(attempt, events.Button(button=1, down=True, x=0, y=0), events.Key(keysym=97, down=True))
        finish(attempt, score, **details)
        sweep()
        return self.look()

    def click_through(self, score=0, *logged, ending="gave-up"):
        log(attempt := self.start(), events.Control(held=True), *logged)
        finish(attempt, score, ending, seconds=1)
        sweep()
        return self.look()

    def meet_fault(self, cause="The desktop died.", kind="fault"):
        transitions.void(attempt := self.start(), cause, kind)
        finish(attempt, None)
        sweep()
        self.look()
        return Attempt.objects.get(id=attempt.id)

    def answer(self, **answers):
        return self.press("answers", **{"skill-os": 4, "skill-libreoffice_calc": 2} | answers)

    def go_through(self, *scores):
        self.queue().work()
        for score in scores:
            self.work(score)
        return self.answer()
