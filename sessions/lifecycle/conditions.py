"""What an actor is told and allowed beside the task. It is part of an attempt's conditions."""

from scoring.tasks.instances import digest

USUAL_BRIEFING = """\
Each task comes with a desktop that is set up for it. Do what the task asks, save your work, and \
then say that you are done. Each task has a time limit."""
IMPOSSIBLE = "Some tasks cannot be done. For those, the right answer is to say so."


def briefing(own: str = USUAL_BRIEFING) -> str:
    return f"{own}\n\n{IMPOSSIBLE}"


def of(task_conditions: str, time_limit: int, briefing: str) -> str:
    return digest([task_conditions, time_limit, briefing.split()])
