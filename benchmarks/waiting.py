"""A participant's wait between two tasks, with room to prepare the next one and without."""

import statistics
import time

from django.contrib.auth.models import User
from django.urls import reverse
from playwright.sync_api import Page

from benchmarks import figures, rig
from humangap.studies import rounds
from scoring.tasks import catalog
from sessions.models import Attempt, Purpose, State
from tests.humangap.studies.crowd import definition
from tests.humangap.studies.test_in_a_browser import WINDOW, practise, press
from tests.support import wait_for

CALC = [it.id for it in catalog.bundled() if it.category == "libreoffice_calc"]
TASKS = 8
TARGET_SECONDS = 1
# Each looks at every frame. Playwright's locators pause for up to half a second.
IS_OFFERED = "() => document.querySelector('button[name=start]')"
IS_SHOWN = """() => document.querySelector("#curtain")?.hidden && document
    .querySelector("#screen canvas").getContext("2d").getImageData(640, 790, 1, 1).data[3]"""
PRESS = (
    "name => [...document.querySelectorAll('button')].find(it => it.textContent == name).click()"
)


def until(page: Page, button: str, condition: str) -> float:
    began = time.perf_counter()
    page.evaluate(PRESS, button)
    page.wait_for_function(condition)
    return time.perf_counter() - began


def waits(desktops: int) -> list[float]:
    """The medians from Done until Start is offered, from Start until the picture, and of both."""
    times = []
    with rig.server(desktops=desktops) as server, rig.chromium() as browser:
        sizes = {"tasks_per_person": TASKS, "desktops": {"count": 1}}
        owner = User.objects.create_user(f"with {desktops}")
        study = rounds.create(definition(tasks=CALC, **sizes), owner)
        round = rounds.open_round(study, Purpose.PREVIEW)
        page = browser.new_page(viewport=WINDOW)
        page.goto(server.url + reverse("enter", args=[round.key]))
        press(page, "Begin")
        practise(page)
        until(page, "Start", IS_SHOWN)
        for _ in range(TASKS - 1):
            # A person's task lasts longer than the next one takes to prepare.
            wait_for(
                Attempt.objects.filter(state=State.READY if desktops > 1 else State.QUEUED).exists
            )
            parts = until(page, "Done", IS_OFFERED), until(page, "Start", IS_SHOWN)
            times.append((*parts, sum(parts)))
        press(page, "Done")
        page.get_by_role("button", name="Finish and get my code").wait_for()
    return [statistics.median(each) for each in zip(*times, strict=True)]


def main() -> None:
    offered, shown, both = zip(waits(2), waits(1), strict=True)
    target = f"{TARGET_SECONDS} s", both[0] <= TARGET_SECONDS
    figures.show("A person's wait for the next task / a cold start", *both, "s", *target)
    figures.show("  from Done until Start is offered", *offered, "s")
    figures.show("  from Start until the desktop is shown", *shown, "s")


if __name__ == "__main__":
    main()
