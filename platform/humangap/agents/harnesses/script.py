"""Plays a script, such as a control's, one line a step."""

from humangap.agents.harnesses.base import Answer, Harness
from humangap.agents.moves import Move, Result
from humangap.agents.scripted import ScriptedAgent
from scoring.evaluation import script_runner
from sessions.models import Attempt, Ending


class ScriptHarness(Harness):
    has_turns = False

    def __init__(self, agent: ScriptedAgent, attempt: Attempt) -> None:
        script = agent.script(attempt.version.task, attempt.seed)
        self._attempt, self._lines, self._ending = attempt, iter(script.steps), script.ending

    def ask(self, results: list[Result]) -> Answer:
        try:
            for line in self._lines:
                if step := script_runner.aim(line, self._attempt.desktop):
                    return Answer(step.text, [Move(step.text, step.actions)])
        except script_runner.NotFound as error:
            notes = [*self._attempt.notes, str(error)]
            Attempt.objects.filter(id=self._attempt.id).update(notes=notes)
            return Answer("", ending=Ending.GAVE_UP)
        return Answer("", ending=self._ending)
