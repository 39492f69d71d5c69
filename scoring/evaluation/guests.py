"""What a task does on a desktop: set it up before the attempt, and collect evidence after it."""

from collections.abc import Iterable

from scoring.evaluation.evidence import Evidence, Item, key
from scoring.guest.commands import BrokenCommand, Command
from scoring.guest.getters import Sources
from scoring.guest.setup_steps import SETTLE_SECONDS, Launch, Open, Stage, StepFailed
from scoring.guest.windows import has_window_manager
from scoring.osworld import foreign
from scoring.osworld.steps import resemble_osworld
from scoring.tasks.instances import Instance
from scoring.tasks.task import Task
from vm_gateway.client import CALM_SECONDS, GuestRefusal, RemoteDesktop

# Apps write late: LibreOffice stores its settings a second after they change.
WRITTEN_AFTER_SECONDS = 1.2
MAX_WRITE_SECONDS, HARD_WORK_SECONDS = 6, 30
STILL_BUSY = "A program was still working hard when the evidence was read."
SESSION_ENDED = "The desktop's session was no longer running at the ending."


class TaskFault(Exception):
    """The task's own steps or getters failed. The attempt is void."""


def set_up(task: Task, instance: Instance, desktop: RemoteDesktop) -> list[str]:
    """Returns notes for the attempt."""
    stage = Stage(desktop, task.extras.screen, task.files, instance.values)
    root = task.extras.root
    desktop.allow_sudo(bool(root) or _uses_sudo(instance.config))
    try:
        resemble_osworld(stage, instance.getters)
    except StepFailed as error:
        raise TaskFault(f"The desktop could not be made like OSWorld's: {error}") from error
    for number, step in enumerate(instance.config):
        try:
            foreign.run(step, stage)
        except (StepFailed, GuestRefusal, BrokenCommand) as error:
            kind = instance.file.config[number].type
            raise TaskFault(f"Set-up failed at config[{number}] ({kind}): {error}") from error
    desktop.allow_sudo(root == "actor" or task.is_osworlds)  # OSWorld tells actors the password
    if not (instance.config and isinstance(instance.config[-1], Launch | Open)):  # they just did
        desktop.settle(SETTLE_SECONDS)
    return stage.notes


def collect(task: Task, instance: Instance, desktop: RemoteDesktop) -> tuple[Evidence, list[str]]:
    """Run `postconfig` and the getters. This changes the desktop, so it is never done twice."""
    stage = Stage(desktop, task.extras.screen, task.files, instance.values)
    has_rested = _await_writes(desktop, WRITTEN_AFTER_SECONDS)
    try:
        if not (desktop.is_foreign or has_window_manager(desktop)):
            stage.notes.append(SESSION_ENDED)
    except GuestRefusal as refusal:
        stage.notes.append(f"No program could be started at the ending: {refusal}.")
    if _uses_sudo([*instance.postconfig, *instance.getters]):
        desktop.allow_sudo(True)
    for number, step in enumerate(instance.postconfig):
        # The actor can make these fail, by closing an app say, and must not earn a void that way.
        try:
            foreign.run(step, stage)
        except BrokenCommand as error:
            raise TaskFault(f"postconfig[{number}] failed: {error}") from error
        except (StepFailed, GuestRefusal) as error:
            stage.notes.append(f"postconfig[{number}] failed: {error}")
    if instance.postconfig:
        has_rested = _await_writes(desktop, CALM_SECONDS)
    if not has_rested:
        stage.notes.append(STILL_BUSY)
    evidence = Evidence()
    for getter in sorted(instance.getters, key=lambda it: it.closes_apps):
        try:
            evidence.add(getter, Sources(desktop, task.files, stage.saved, stage.notes))
        except BrokenCommand as error:
            raise TaskFault(f"The getter {getter.type} failed: {error}") from error
    return evidence, [note.replace("\0", "") for note in stage.notes]


def collect_nothing(task: Task, instance: Instance, _: RemoteDesktop) -> tuple[Evidence, list[str]]:
    """For a stand-in desktop, which has no apps and no files."""
    missing = {
        key(getter): Item(getter=getter.type, label=getter.label, missing="it was a stand-in")
        for getter in instance.getters
    }
    return Evidence(items=missing), ["A stand-in took the desktop's place, for a rehearsal."]


def _await_writes(desktop: RemoteDesktop, calm: float) -> bool:
    """A caret or a video never rests, and is no reason to wait on. A program that saves is."""
    has_rested = desktop.settle(MAX_WRITE_SECONDS, calm)
    # Of a foreign machine `settle` sees only the picture, which is still while a starved one saves.
    return (has_rested and not desktop.is_foreign) or desktop.await_hard_work(HARD_WORK_SECONDS)


def _uses_sudo(parts: Iterable[object]) -> bool:
    return any(isinstance(part, Command) and "sudo" in part.line for part in parts)
