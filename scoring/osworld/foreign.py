"""What is done through a route of OSWorld's guest server, on a machine that has one."""

from typing import Any

from scoring.formats.actor_files import as_text
from scoring.guest.getters import Missing
from scoring.guest.setup_steps import (
    SETTLE_SECONDS,
    ActivateWindow,
    Launch,
    Open,
    Stage,
    Step,
    WindowStep,
)
from scoring.io import textfiles
from vm_gateway.client import GuestRefusal, RemoteDesktop

# Nothing tells when an app has started, but that the picture rests.
STARTED_AFTER_SECONDS = 8
ROUTES = {
    "vm_wallpaper": "/wallpaper",
    "vm_screen_size": "/screen_size",
    "vm_window_size": "/window_size",
}


def run(step: Step, stage: Stage) -> None:
    desktop = stage.desktop
    if not (desktop.is_foreign and isinstance(step, Launch | Open | WindowStep)):
        step.run(stage)
    elif isinstance(step, WindowStep):
        deed = "activate" if isinstance(step, ActivateWindow) else "close"
        try:
            desktop.route(f"/setup/{deed}_window", json=step.model_dump())
        except GuestRefusal as refusal:
            stage.notes.append(f"The window {step.window_name!r} was left alone: {refusal}")
    elif isinstance(step, Open):
        desktop.route("/setup/open_file", json=step.model_dump())
        desktop.settle(SETTLE_SECONDS)
    elif not step.is_needless:
        desktop.launch(step.argv_for(stage.screen))
        desktop.settle(SETTLE_SECONDS, STARTED_AFTER_SECONDS * desktop.slowness)


def get(desktop: RemoteDesktop, getter: str, arguments: dict[str, Any]) -> Any:
    try:
        content = desktop.route(ROUTES[getter], data=arguments)
        return content if getter == "vm_wallpaper" else textfiles.shallow_json(as_text(content))
    except (GuestRefusal, ValueError) as error:
        raise Missing(str(error)) from error
