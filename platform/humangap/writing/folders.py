"""Creates and reads the folder of a task that is being written, and saves solutions into it."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from humangap.common.errors import Refusal
from humangap.protocol.validation import Invalid, validate
from humangap.web import transfers
from scoring.io import textfiles
from scoring.taskfile.schema import TaskFile
from scoring.taskfile.task_folders import TASK_FILE
from scoring.tasks import catalog, loader
from scoring.tasks.task import NEAR_MISS, NEAR_MISS_FILE, REFERENCE, REFERENCE_FILE, Task

STARTER = Path(__file__).with_name("starter")


def create(folder: Path) -> Task:
    """Make a small task that already passes its checks. The folder's name is the task's id."""
    definition = (STARTER / TASK_FILE).read_text(encoding="utf-8")
    try:
        validate(TaskFile, json.loads(definition) | {"id": folder.name})
    except Invalid as invalid:
        problem = str(invalid).removeprefix("key ")
        raise Refusal(f"The folder's name is the task's {problem}") from invalid
    if any(task.id == folder.name for task in catalog.bundled()):
        raise Refusal(f"A bundled task has the id {folder.name}. Choose another name.")
    definition = definition.replace('"starter"', json.dumps(folder.name, ensure_ascii=False))
    if (above := folder.resolve().parent.name) in catalog.CATEGORY_NAMES.keys() - {"overall"}:
        definition = definition.replace('"category": "os"', f'"category": "{above}"')
    with transfers.writing(folder):
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            raise Refusal(f"{folder} exists already, and is left as it is. Choose another name.")
        folder.mkdir(parents=True, exist_ok=True)
        for source in STARTER.iterdir():
            text = definition if source.name == TASK_FILE else source.read_text(encoding="utf-8")
            (folder / source.name).write_text(text, encoding="utf-8")
    return loader.load(folder / TASK_FILE)


def read(folder: Path) -> Task:
    """Load the task even if its solutions are faulty, as they are after renaming a parameter."""
    path = folder / TASK_FILE
    return loader.with_unchecked_solutions(textfiles.read_json(path), path)


def faults_of_solutions(task: Task, seed: int) -> Iterator[Refusal]:
    for control in task.solutions:
        try:
            task.solution(control, task.instance(seed))
        except Refusal as refusal:
            yield Refusal(str(refusal).removeprefix(f"{task.origin}, "))


def near_misses(folder: Path) -> list[str]:
    return sorted(filter(NEAR_MISS_FILE.fullmatch, (it.name for it in folder.glob("*.txt"))))


def name_for_near_miss(folder: Path, script: str) -> str:
    """An unused file name, unless a saved near miss has exactly these steps."""
    for name in near_misses(folder):
        if _steps(textfiles.read_text(folder / name)) == _steps(script):
            return name
    names = (f"{NEAR_MISS}{f'-{number}' * (number > 1)}.txt" for number in count(1))
    return next(name for name in names if not (folder / name).exists())


def _steps(script: str) -> list[str]:
    return [line for line in map(str.strip, script.splitlines()) if line[:1] not in ("", "#")]


def save(folder: Path, name: str, script: str, seed: int) -> str:
    """Write a solution, keep a copy of an earlier file, and return a message for the author."""
    if name != REFERENCE_FILE and not NEAR_MISS_FILE.fullmatch(name):
        raise Refusal(f"A solution is saved as {REFERENCE_FILE} or as a near miss.")
    task, path, content = read(folder), folder / name, script.encode()
    trial = replace(task, files=task.files | {name: content})
    own = task.definition.get("humangap", {}) | {REFERENCE: name}
    replace(trial, definition=task.definition | {"humangap": own}).reference(task.instance(seed))
    message = f"Saved {name}."
    with transfers.writing(path):
        if path.is_symlink() or (path.exists() and path.read_bytes() != content):
            # No task reads a file whose name ends in a tilde.
            names = (folder / f"{name}.{number}~" for number in count(1))
            kept = path.rename(next(it for it in names if not it.exists()))
            message += f" The earlier one is now {kept.name}."
        path.write_bytes(content)
    if name not in trial.solutions.values():
        message += f" {TASK_FILE} names other files as its solutions: name this one there."
    return message
