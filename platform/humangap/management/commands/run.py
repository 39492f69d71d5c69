from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from humangap.agents import launching, runs
from humangap.management import base
from scoring.tasks import MAX_SEED
from sessions.models import Attempt

MAX_REPEATS = 1_000


class Command(base.Command):
    help = "Let an agent attempt tasks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tasks", nargs="+", metavar="TASK", help=base.TASK_HELP)
        parser.add_argument(
            "--agent",
            required=True,
            help="reference, idle, give-up, script:FILE, or a model's FILE.toml",
        )
        add_seed(parser)
        parser.add_argument(
            "--repeats", type=base.whole_number(1, MAX_REPEATS), default=1, metavar="N"
        )
        base.add_backend(parser)
        base.add_cache(parser)
        base.add_json(parser)

    def handle(self, **options: Any) -> None:
        agent, backend = launching.from_argument(options["agent"]), options["backend"]
        tasks = base.select_tasks(options["tasks"], options["cache"])
        jobs = [
            runs.Job(agent, base.fetch_if_useful(task, backend), options["seed"], backend)
            for task in tasks
        ]
        results = run_with_progress([job for job in jobs for _ in range(options["repeats"])])
        attempts = [attempt for result in results for attempt in result]
        if options["json"]:
            self.print_json({"attempts": [describe(attempt) for attempt in attempts]})
            return
        rows = [
            [
                each.version.task_id,
                each.ending,
                each.score or "",
                each.steps,
                f"{each.seconds or 0:.1f}",
                each.id,
            ]
            for each in attempts
        ]
        self.print_table(["Task", "Ending", "Score", "Steps", "Seconds", "Attempt"], rows)


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seed",
        type=base.whole_number(0, MAX_SEED),
        default=0,
        metavar="N",
        help="picks the instance of a task with parameters (default: 0)",
    )


def run_with_progress(jobs: Sequence[runs.Job]) -> list[list[Attempt]]:
    with base.progress_bar() as bar:
        counter = bar.add_task("Attempts", total=len(jobs))

        def show(attempt: Attempt, is_last: bool) -> None:
            bar.advance(counter, is_last)
            result = f"score {attempt.score}" if attempt.score else f"void. {attempt.cause}"
            line = f"{attempt.version.task_id}, {attempt.actor}: {result}"
            bar.console.print(base.printable(line), soft_wrap=True)

        return runs.run(jobs, show)


def describe(attempt: Attempt) -> dict[str, Any]:
    return {
        "id": str(attempt.id),
        "task": attempt.version.task_id,
        "seed": attempt.seed,
        "ending": attempt.ending,
        "score": attempt.score.value if attempt.score else None,
        "steps": attempt.steps,
        "seconds": round(attempt.seconds or 0, 3),
        "actor": attempt.actor,
        "usage": attempt.usage(),
        "cause": attempt.cause or None,
        "notes": attempt.notes,
        "checks": attempt.score.checks if attempt.score else [],
        "replaces": attempt.replaces_id and str(attempt.replaces_id),
    }
