"""The pages on which tasks are chosen, with 3,000 imported tasks against the bundled ones alone."""

import json
import shutil
import statistics
from collections.abc import Callable

from django.contrib.auth.models import User
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.test import Client
from django.test.testcases import LiveServerThread
from django.utils import timezone
from playwright.sync_api import Page, sync_playwright

from benchmarks import figures
from scoring.tasks.catalog import bundled
from sessions.catalog import cards
from sessions.models import TaskVersion
from tests.many_attempts import prose
from tests.support import definition

TASKS, REPEATS, TARGET_RATIO = 3000, 5, 5
# Until the browser has drawn the answer.
SEARCH = """async () => {
  const box = document.querySelector("[data-words]");
  box.value = box.value ? "" : "the";
  box.dispatchEvent(new Event("input", {bubbles: true}));
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
}"""


def import_tasks() -> None:
    TaskVersion.objects.bulk_create(
        TaskVersion(
            hash=f"{number:064x}",
            task_id=f"task-{number}",
            category=f"kind-{number % 10}",
            definition=json.dumps(definition(id=f"task-{number}", instruction=prose(40))),
            files={},
            imported=timezone.now(),
        )
        for number in range(TASKS)
    )


def measure(page: Page) -> dict[str, float]:
    def picker(address: str) -> None:
        page.goto(address)
        page.locator("[data-tasks] li").first.wait_for()

    actions: dict[str, Callable[[], object]] = {
        "the catalogue": lambda: page.goto("/tasks/"),
        "New study": lambda: picker("/studies/new/"),
        "New run": lambda: picker("/runs/new/"),
        "a search in the picker": lambda: page.evaluate(SEARCH),
    }
    return {
        name: 1000 * statistics.median(figures.seconds(action) for _ in range(REPEATS))
        for name, action in actions.items()
    }


def main() -> None:
    call_command("migrate", verbosity=0)
    (client := Client()).force_login(User.objects.create_superuser("researcher"))
    server = LiveServerThread("localhost", StaticFilesHandler)
    server.daemon = True
    server.start()
    server.is_ready.wait()
    url = f"http://localhost:{server.port}"
    with sync_playwright() as playwright:
        chromium = shutil.which("google-chrome") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=chromium).new_page(base_url=url)
        cookies = client.cookies.values()
        page.context.add_cookies(
            [{"name": it.key, "value": it.value, "url": url} for it in cookies]
        )
        few = measure(page)
        import_tasks()
        first, later = (figures.seconds(cards.offered) for _ in range(2))
        many = measure(page)
    for name, before in few.items():
        is_met = many[name] < TARGET_RATIO * before
        label = f"{TASKS + len(bundled()):,} tasks against {len(bundled())}: {name}"
        figures.show(label, many[name], before, "ms", f"ratio {TARGET_RATIO}", is_met)
    figures.show("Their stored cards, against reading each task", later, first, "s")


if __name__ == "__main__":
    main()
