import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict
from statistics import median
from typing import Any

from humangap.agents import calibration, prices, registry
from humangap.agents.definition import Model
from humangap.agents.models import SavedAgent
from humangap.common.errors import Refusal
from humangap.management import base
from sessions.templatetags.wording import dollars

MODEL_HELP = "FILE.toml, python:module:Class, or a saved name"


class Command(base.Command):
    help = "Save, list or remove models as agents, or calibrate one's clicks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_action = base.subcommands(parser)
        add_action("list", "list the saved ones")
        add = add_action("add", "save one, so that pages offer it and its name works")
        remove = add_action("remove", "remove a saved one; its attempts stay")
        calibrate = add_action("calibrate", "let it click five known targets")
        remove.add_argument("name")
        for action in (add, calibrate):
            action.add_argument("agent", metavar="AGENT", help=MODEL_HELP)
        calibrate.add_argument(
            "--screen", type=_size, default=(1920, 1080), metavar="WxH", help="default: 1920x1080"
        )

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "calibrate":
            self._calibrate(_model(options["agent"]), options["screen"])
            return
        if action == "add":
            registry.save(_model(options["agent"]))
        elif action == "remove":
            removed, _ = SavedAgent.objects.filter(name=options["name"]).delete()
            if not removed:
                raise Refusal(f"No agent {options['name']!r} is saved. See `humangap agents list`.")
        saved = [each.settings for each in SavedAgent.objects.all()]
        rows = [
            [it["name"], it["harness"], it.get("model") or it["object"], it["mode"]] for it in saved
        ]
        self.print_listing({"agents": saved}, ["Agent", "Harness", "Model", "Mode"], rows)

    def _calibrate(self, agent: Model, screen: tuple[int, int]) -> None:
        with base.progress_bar() as bar:
            coming = calibration.probes(agent, screen)
            probes = [*bar.track(coming, len(calibration.BUTTONS), description="Targets")]
        errors = [probe.error for probe in probes if probe.error is not None]
        hits, error = sum(probe.is_hit for probe in probes), median(errors) if errors else None
        advice = calibration.advice(agent, screen, probes)
        cost = prices.total(probe.cost for probe in probes)
        if self.as_json:
            targets = [asdict(it) | {"error": it.error, "hit": it.is_hit} for it in probes]
            result = {"ok": not advice, "hits": hits, "median_error": error, "cost": cost}
            self.print_json(result | {"advice": advice or None, "targets": targets})
        else:
            rows = [
                [it.label, it.target, it.click or f"none: {it.said[:80]}", _miss(it)]
                for it in probes
            ]
            self.print_table(["Button", "Its centre", "The click", "Error"], rows)
            typical = "" if error is None else f", with a median error of {error:.0f} pixels"
            self.stdout.write(
                f"\nIt hit {hits} of {len(probes)}{typical}. Its cost is {dollars(cost)}. {advice}"
            )
        if advice:
            sys.exit(1)


def _miss(probe: calibration.Probe) -> str:
    verdict = "hit" if probe.is_hit else "missed"
    return "" if probe.error is None else f"{probe.error:.0f} px, {verdict}"


def _model(argument: str) -> Model:
    if not isinstance(agent := registry.from_argument(argument), Model):
        raise Refusal(f"{argument} plays fixed steps, and is no model. Give {MODEL_HELP}.")
    return agent


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{3,4})[xX\N{MULTIPLICATION SIGN}](\d{3,4})", text)
    if not (found and all(480 <= int(side) <= 3840 for side in found.groups())):
        raise ArgumentTypeError("write it like 1280x800, with sides from 480 to 3840")
    return int(found[1]), int(found[2])
