"""Checks a task on real desktops: its reference scores 1, idle 0, and each near miss under 1."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import av
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone
from PIL import Image

from humangap.agents import registry, scripted
from humangap.common.errors import Refusal
from humangap.runtime import doctor, embedded
from scoring.evaluation import certificates
from scoring.tasks.task import REFERENCE, Task
from sessions.database import skipped_without_database
from sessions.fleet import hosts
from sessions.grading import scores
from sessions.lifecycle import transitions
from sessions.models import Attempt, Ending, State, Void

IDLE = "idle"
POLL_SECONDS = 0.3
# Enough to keep every desktop busy, and few enough that an interruption loses little.
QUEUED_AHEAD = 2


@dataclass
class Trial:
    """One task instance, with the latest attempt of each control."""

    task: Task
    seed: int
    attempts: dict[str, Attempt] = field(default_factory=dict)
    # Why each control that got a second try needed it.
    retried: dict[str, str] = field(default_factory=dict)

    @property
    def controls(self) -> list[str]:
        return list(dict.fromkeys([REFERENCE, IDLE, *self.task.solutions]))

    @property
    def is_over(self) -> bool:
        return all(it.state == State.FINISHED for it in self.attempts.values())

    @property
    def problems(self) -> list[str]:
        return list(filter(None, map(self._problem, self.attempts.values())))

    def refuse_unless_playable(self, backend: str) -> None:
        controls, image = map(scripted.control, self.controls), hosts.usual_image()
        registry.refuse_unless_playable(controls, self.task, self.seed, backend, image)

    def start(self, control: str, backend: str) -> None:
        agent = scripted.control(control)
        self.attempts[control] = registry.start(agent, self.task, self.seed, None, backend=backend)

    def advance(self) -> None:
        for control, known in self.attempts.items():
            if known.state == State.FINISHED:
                continue
            attempt = Attempt.objects.select_related("score").get(id=known.id)
            self.attempts[control] = attempt
            problem = attempt.state == State.FINISHED and self._problem(attempt)
            if problem and not _scored_too_high(attempt) and control not in self.retried:
                self.retried[control] = problem
                self.start(control, attempt.backend)

    def _problem(self, attempt: Attempt) -> str:
        who, where = f"On seed {self.seed}, {attempt.actor}", f"(attempt {attempt.id})"
        if not attempt.score:
            return f"{who} was void: {attempt.cause}"
        if attempt.ending in (Ending.GAVE_UP, Ending.LIMIT):
            cause = " ".join(attempt.notes) or "Its time ran out."
            return f"{who} did not reach its end {where}. {cause}"
        score, wanted = attempt.score.value, {REFERENCE: 1, IDLE: 0}.get(attempt.actor)
        if score == wanted or (wanted is None and score < 1):
            return ""
        problem = (
            f"{who} scored {attempt.score}, not {'less' if wanted is None else wanted} {where}."
        )
        for check in attempt.score.checks:
            if wanted and check["score"] < 1:
                problem += f" Expected: {check['expected'][:200]}. Found: {check['found'][:200]}."
        return problem


def _scored_too_high(attempt: Attempt) -> bool:
    """That shows a faulty check, which no second try may hide."""
    score = attempt.score.value if attempt.score else 0
    return score > 0 if attempt.actor == IDLE else score == 1 and attempt.actor != REFERENCE


def play(trials: Iterable[Trial], backend: str) -> Generator[Trial, None, None]:
    """Gives each trial as soon as it is over."""
    if not (waiting := list(trials)):
        return
    if not settings.MANY_HOSTS:
        doctor.require([doctor.for_backend(backend)])
    with embedded.workers() as keep_up, _called_off_at_the_end() as begun:
        while waiting or begun:
            keep_up()
            with skipped_without_database():
                for trial in begun:
                    trial.advance()
                states = [it.state for trial in begun for it in trial.attempts.values()]
                if waiting and states.count(State.QUEUED) < QUEUED_AHEAD:
                    for control in waiting[0].controls:
                        if control not in waiting[0].attempts:
                            waiting[0].start(control, backend)
                    begun.append(waiting.pop(0))
            for trial in [it for it in begun if it.is_over]:
                begun.remove(trial)
                yield trial
            time.sleep(POLL_SECONDS)


@contextmanager
def _called_off_at_the_end() -> Iterator[list[Trial]]:
    begun: list[Trial] = []
    try:
        yield begun
    finally:
        for attempt in (it for trial in begun for it in trial.attempts.values()):
            transitions.stop(attempt, "Its check was interrupted.", Void.INTERRUPTED)


def is_certified(trial: Trial, backend: str) -> bool:
    """On this seed and back end, with an image of today's recipe."""
    certificate = certificates.of(trial.task)
    wanted = trial.seed, backend, hosts.usual_image().recipe[:12]
    return bool(
        certificate and wanted in [(it.seed, it.backend, it.recipe) for it in certificate.proofs]
    )


def certify(trial: Trial) -> None:
    kept = [
        certificates.ControlAttempt(
            control=control,
            said_impossible=attempt.ending == Ending.IMPOSSIBLE,
            score=attempt.score.value,
            evidence=scores.whole_evidence(attempt),
        )
        for control, attempt in trial.attempts.items()
        if attempt.score
    ]
    proof = certificates.Proof(
        seed=trial.seed,
        day=timezone.now().date(),
        recipe=hosts.usual_image().recipe[:12],
        backend=trial.attempts[IDLE].backend,
        scores={it.control: it.score for it in kept},
        second_tries=len(trial.retried),
    )
    screen = _first_screen(trial.attempts[IDLE])
    try:
        certificates.add(trial.task, proof, kept, screen)
    except OSError as error:
        raise Refusal(
            f"The certificate of {trial.task.id} could not be written: {error}. Copy the task to a "
            "folder of yours, or check it without --certify."
        ) from error


def _first_screen(attempt: Attempt) -> Image.Image:
    with default_storage.open(attempt.recording.name) as file, av.open(file, "r") as video:
        assert isinstance(video, av.container.InputContainer)
        return Image.fromarray(next(video.decode(video=0)).to_ndarray(format="rgb24"))
