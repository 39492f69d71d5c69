"""Makes one instance of a task: draws its parameters, and validates every step and check."""

import difflib
import hashlib
import inspect
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import create_model

from humangap.protocol.validation import Invalid, Key, validate
from scoring import metrics
from scoring.guest import getters, setup_steps
from scoring.guest.getters import CacheFile, Getter, Rule, VmFile
from scoring.guest.setup_steps import Execute, SetupStep
from scoring.metrics import python_checks
from scoring.metrics.base import Metric
from scoring.osworld import environment
from scoring.osworld import getters as osworld_getters
from scoring.osworld import steps as osworld_steps
from scoring.taskfile import parameters, schema, template_limits
from scoring.taskfile.templates import TAG, Renderer, Values

GETTERS = getters.GETTERS | osworld_getters.GETTERS
STEPS = setup_steps.STEPS | osworld_steps.STEPS
GOOGLE_ACCOUNT = "a Google account"
NEED_AN_ACCOUNT = {"googledrive", "login", "googledrive_file"}


@dataclass(frozen=True)
class Check:
    """`metric` is None for a metric of desktop-env. Only those may have no `expected`."""

    name: str
    metric: Metric | None
    result: Getter
    expected: Getter | None
    options: dict[str, Any]


@dataclass
class Instance:
    """`unknown` lists steps, getters and metrics that humangap lacks. With any, it cannot run."""

    file: schema.TaskFile
    seed: int
    values: Values
    config: list[SetupStep] = field(default_factory=list)
    postconfig: list[SetupStep] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    getters: list[Getter] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    python_files: list[str] = field(default_factory=list)

    @property
    def is_infeasible(self) -> bool:
        return bool(self.file.evaluator.func == schema.INFEASIBLE)

    @property
    def uses_desktop_env(self) -> bool:
        return any(check.metric is None for check in self.checks)


def extras_of(definition: Any) -> schema.Extras:
    if not isinstance(definition, dict):
        raise Invalid([], "a task is one object, in { }, with id, instruction and evaluator.")
    return validate(schema.Extras, definition.get("humangap", {}), ["humangap"])


@template_limits.budget()
def instantiate(definition: Any, seed: int, files: dict[str, bytes]) -> Instance:
    """Raises Invalid."""
    values = parameters.draw(extras_of(definition).parameters, seed, files)
    fillable = {
        key: definition[key] for key in ("instruction", "config", "evaluator") if key in definition
    }
    filled = parameters.fill(fillable, Renderer(files, values)) if values else {}
    file = validate(schema.TaskFile, definition | filled)
    _refuse_misplaced_keys(definition)
    if "humangap" in definition and not values and TAG.search(file.instruction):
        raise Invalid(["instruction"], "it has a placeholder. Define it in humangap.parameters.")
    instance = Instance(file, seed if values else 0, values)
    instance.config = _steps(instance, file.config, ["config"])
    instance.postconfig = _steps(instance, file.evaluator.postconfig, ["evaluator", "postconfig"])
    for check in schema.check_entries(file.evaluator):
        if python_checks.is_python_check(check.metric):
            _add_python_check(instance, check, files)
        else:
            _add_check(instance, check)
    return instance


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def _refuse_misplaced_keys(definition: dict[str, Any]) -> None:
    """Unknown top-level keys are allowed, so a misplaced or misspelt key would go unnoticed."""
    for key in definition:
        if key == "postconfig":
            raise Invalid([key], "move it into evaluator.")
        if key in ("parameters", "reference", "near_misses", "time_limit"):
            raise Invalid([key], 'move it into the object "humangap".')
        close = difflib.get_close_matches(key.lower(), ["config", "humangap"], cutoff=0.8)
        if close and close[0] not in definition:
            raise Invalid([key], f"it is not known. Did you mean {close[0]!r}?")


def _steps(instance: Instance, entries: list[schema.StepEntry], key: Key) -> list[SetupStep]:
    known = []
    for index, entry in enumerate(entries):
        if entry.type in STEPS:
            known.append(validate(STEPS[entry.type], entry.parameters, [*key, index, "parameters"]))
        else:
            instance.unknown.append(_describe_unknown("step", entry.type, STEPS))
    return known


def _add_check(instance: Instance, check: schema.CheckEntry) -> None:
    result = _getter(instance, check.result, check.key("result"))
    expected = check.expected and _getter(instance, check.expected, check.key("expected"))
    options = dict(check.options)
    if not (metric := metrics.METRICS.get(check.metric)):
        if check.metric not in environment.METRICS:
            names = [*metrics.METRICS, *environment.METRICS]
            instance.unknown.append(_describe_unknown("metric", check.metric, names))
        elif result:
            instance.checks.append(Check(check.metric, None, result, expected or None, options))
        return
    if not check.expected:
        raise Invalid(check.key("expected"), f"it is missing. {check.metric} needs it: add it.")
    if isinstance(expected, Rule) and metric.expects != "file":
        validate(metric.expects, expected.rules, [*check.key("expected"), "rules"])
    elif expected and (isinstance(expected, Rule) or metric.expects != "file"):
        wanted = "a file, such as task_file" if metric.expects == "file" else '"type": "rule"'
        raise Invalid(check.key("expected"), f"{check.metric} compares with {wanted}. Use that.")
    known = dict([*inspect.signature(metric.compare).parameters.items()][2:])
    for name, value in options.items():
        if name in known:
            model: Any = create_model(name, **{name: known[name].annotation})
            checked = validate(model, {name: value}, check.key("options"))
            options[name] = getattr(checked, name)
        else:
            instance.unknown.append(_describe_unknown(f"option of {check.metric}", name, known))
    if result and expected:
        instance.checks.append(Check(check.metric, metric, result, expected, options))


def _add_python_check(
    instance: Instance, check: schema.CheckEntry, files: dict[str, bytes]
) -> None:
    file, function = python_checks.split(check.metric, check.key("func"))
    instance.python_files += [] if file in instance.python_files else [file]
    result = _getter(instance, check.result, check.key("result"))
    no_rules = schema.GetterEntry.model_validate({"type": "rule", "rules": None})
    expected = _getter(instance, check.expected or no_rules, check.key("expected"))
    if file not in files:
        instance.unknown.append(f"the file {file}")
    elif result and expected:
        has_rules, key = isinstance(expected, Rule), check.key("func")
        metric = python_checks.metric(file, function, files[file], key, has_rules=has_rules)
        instance.checks.append(Check(check.metric, metric, result, expected, check.options))


def _getter(instance: Instance, entry: schema.GetterEntry, key: Key) -> Getter | None:
    if entry.type not in GETTERS:
        instance.unknown.append(_describe_unknown("getter", entry.type, GETTERS))
        return None
    getter = validate(GETTERS[entry.type], entry.model_dump(), key)
    if isinstance(getter, CacheFile):
        commands = [step for step in instance.postconfig if isinstance(step, Execute)]
        if not any(getter.label in (step.stdout, step.stderr) for step in commands):
            instance.unknown.append(f"a postconfig step that saves {getter.label!r}")
    if isinstance(getter, VmFile) and getter.time_suffix:
        instance.unknown.append(_describe_unknown("option of vm_file", "time_suffix", []))
    instance.getters += getter.parts
    return getter


def _describe_unknown(kind: str, name: str, known: Iterable[str]) -> str:
    if name in NEED_AN_ACCOUNT:
        return GOOGLE_ACCOUNT
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.9)
    hint = f"; did you mean {close[0]!r}?" if close else ""
    return f"the {kind} {name!r} (not in humangap{hint})"
