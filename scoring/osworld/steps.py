"""OSWorld's set-up steps for the browser, each of which runs a probe."""

from collections.abc import Iterable
from typing import Any

from humangap.protocol.validation import Strict
from scoring.guest.getters import Getter, Missing
from scoring.guest.setup_steps import SETTLE_SECONDS, SetupStep, StepContext, StepFailed
from scoring.osworld import probing
from scoring.osworld.guest import devtools, profile, system


class OpenTabs(SetupStep, frozen=True):
    urls_to_open: list[str]

    def run(self, context: StepContext) -> None:
        _run_probe(context, devtools.chrome_open_tabs, **self.model_dump())


class CloseTabs(SetupStep, frozen=True):
    urls_to_close: list[str]

    def run(self, context: StepContext) -> None:
        _run_probe(context, devtools.chrome_close_tabs, **self.model_dump())


class Visit(Strict, frozen=True):
    url: str
    title: str
    visit_time_from_now_in_seconds: float


class AddHistory(SetupStep, frozen=True):
    history: list[Visit]

    def run(self, context: StepContext) -> None:
        _run_probe(context, profile.update_browse_history, **self.model_dump())


def resemble_osworld(context: StepContext, getters: Iterable[Getter]) -> None:
    """Undo a default of our image that would make a task pass without any work."""
    # OSWorld's image has another video player as its default. On ours VLC is the only one.
    if any(it.type == "default_video_player" for it in getters):
        _run_probe(context, system.open_videos_in_the_browser)


def _run_probe(context: StepContext, probe: probing.Probe, **arguments: Any) -> None:
    try:
        probing.ask(context.desktop, probe, **arguments)
    except Missing as problem:
        raise StepFailed(str(problem)) from problem
    context.desktop.settle(SETTLE_SECONDS)


STEPS: dict[str, type[SetupStep]] = {
    "chrome_open_tabs": OpenTabs,
    "chrome_close_tabs": CloseTabs,
    "update_browse_history": AddHistory,
}
