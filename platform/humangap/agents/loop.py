"""The one loop of every agent that looks at the screen: ask, store the turn, act."""

from contextlib import closing
from importlib import import_module

from humangap.agents import moves
from humangap.agents.definition import Model
from humangap.agents.desktop import AttemptDesk
from humangap.agents.harnesses.base import Answer, Desk, Player
from humangap.agents.harnesses.remote import RemotePlayer
from humangap.agents.moves import Move, Result
from humangap.agents.runs import scheduler
from humangap.protocol.actions import ACTIONS
from humangap.protocol.interface import Interface
from sessions import notify
from sessions.database import release_database
from sessions.fields import storable
from sessions.models import Attempt, Ending, Turn
from vm_gateway.timing.clock import awake

MAX_STEP_TEXT = 2000
MAX_STORED_REPLY = 10**6
# Each maker's SDK takes a second or two to import, so only the one in use is.
PLAYERS = {
    "prompted": "humangap.agents.harnesses.prompted",
    "anthropic": "humangap.agents.harnesses.claude",
    "openai": "humangap.agents.harnesses.openai_responses",
    "gemini": "humangap.agents.harnesses.gemini",
    "python": "humangap.agents.harnesses.python_object",
}


def player_for(agent: Model, desk: Desk) -> Player:
    player: Player = import_module(PLAYERS[agent.harness]).Player(agent, desk)
    return player


def play(attempt: Attempt, agent: Interface) -> str:
    steps = agent.step_limit(attempt.version.task.extras.max_steps)
    agent = agent.model_copy(update={"max_steps": steps})  # its prompt names the limit
    desk = AttemptDesk(attempt, agent)
    began = awake()
    player = player_for(agent, desk) if isinstance(agent, Model) else RemotePlayer(agent, desk)
    desk.excuse(awake() - began)
    results: list[Result] = []
    with closing(player):
        for number in range(1, steps + 1):
            scheduler.interrupt_unless_running(attempt)
            if desk.is_over() or not (answer := _ask(player, desk, number, results)):
                break
            turn = _stored(desk, number, answer)
            if number == 1 and answer.cost is None:
                scheduler.refuse_if_unbounded(attempt, agent)
            if answer.ending:
                return answer.ending
            results, ending = _carry_out(desk, turn, moves.within_limits(answer.moves))
            if ending:
                return ending
    return Ending.LIMIT


def _ask(player: Player, desk: AttemptDesk, number: int, results: list[Result]) -> Answer | None:
    try:
        with desk.waiting():
            if answer := player.ask(results):
                answer.seconds = min(answer.seconds, desk.waited)  # without our own stalls
            return answer
    finally:
        if player.discarded:
            _stored(desk, number, player.discarded)


def _stored(desk: AttemptDesk, number: int, answer: Answer) -> Turn:
    if desk.attempt.run:
        scheduler.spend(desk.attempt.run, answer.cost)
    return desk.attempt.turns.create(
        number=number,
        prompt=[*map(desk.store, answer.prompt)],
        continues=answer.continues,
        reply=answer.reply[:MAX_STORED_REPLY],
        error=answer.error,
        model=answer.model,
        input_tokens=answer.usage.input,
        output_tokens=answer.usage.output,
        cost=answer.cost,
        model_seconds=answer.seconds,
    )


def _carry_out(desk: AttemptDesk, turn: Turn, asked: list[Move]) -> tuple[list[Result], str]:
    """Up to the first move that fails or ends the attempt. An error costs the step."""
    release_database()
    lines = [f"Not understood: {move.error}" if move.error else move.text for move in asked]
    desk.attempt.desktop.act(storable("\n".join(lines))[:MAX_STEP_TEXT], [])
    results, ending, settled_before = [], "", desk.settle_seconds
    for move in asked:
        if not (result := desk.perform(move)):
            ending = Ending.LIMIT
            break
        results.append(result)
        turn.actions += [] if move.error else ACTIONS.dump_python(move.actions, mode="json")
        turn.program += f"{move.program.source}\n" if move.program else ""
        turn.output, turn.error = turn.output + result.output, result.error
        if result.error or (ending := move.ending):
            break
    turn.settle_seconds = desk.settle_seconds - settled_before
    turn.save()
    notify.changed(desk.attempt)
    return results, ending
