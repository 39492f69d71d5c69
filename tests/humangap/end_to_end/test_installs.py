"""humangap as users install it: in a fresh environment, with the newest dependencies.

scripts/check-install runs these. They need the network, for PyPI and npm.
"""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.humangap.conftest import Installation
from tests.humangap.end_to_end.test_demo import begin, changing, click, end
from vm_gateway.images import image_store

pytestmark = [pytest.mark.slow, pytest.mark.desktop]

TOP = Path(__file__).parents[3]
PLACES = {
    "platform/humangap": "humangap",
    **{name: name for name in ("sessions", "scoring", "vm_gateway")},
    **{name: f"humangap/{name}" for name in ("templates", "static", "docs")},
}


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


class Installed(Installation):
    def __init__(self, folder, source):
        super().__init__(folder / "home", PYTHONPATH="")
        self.programs = folder / "venv" / "bin"
        run(sys.executable, "-m", "venv", folder / "venv")
        run(self.programs / "pip", "install", source, cwd=folder)

    def spawn(self, *arguments):
        return subprocess.Popen(
            [self.programs / "humangap", *map(str, arguments)],
            env=self.environment,
            cwd=self.home.parent,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    tools = tmp_path_factory.mktemp("tools")
    run(sys.executable, "-m", "venv", tools)
    run(tools / "bin" / "pip", "install", "build")

    def build(kind, source, *, has_npm=True, status=0, **variables):
        folder = tmp_path_factory.mktemp(kind)
        environment = os.environ | variables | ({} if has_npm else {"PATH": str(tools / "bin")})
        words = (
            ["build", "--sdist", "--outdir"]
            if kind == "sdist"
            else ["pip", "wheel", "--no-deps", "--no-cache-dir", "-w"]
        )
        said = run(
            tools / "bin/python", "-m", *words, folder, source, env=environment, status=status
        )
        return said if status else next(folder.iterdir())

    return build


@pytest.fixture(scope="module")
def wheel(build):
    return build("wheel", TOP)


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {
            it.filename: (archive.read(it), bool(it.external_attr >> 16 & 0o100))
            for it in archive.infolist()
            if not it.filename.endswith("/RECORD")  # it lists them in the order of packing
        }


def test_the_wheel_has_every_file_with_its_executable_bit_and_novnc_with_its_licence(wheel):
    packed = contents(wheel)
    for folder, place in PLACES.items():
        for name in run("git", "ls-files", "-z", cwd=TOP / folder).split("\0")[:-1]:
            path = TOP / folder / name
            assert packed[f"{place}/{name}"] == (path.read_bytes(), os.access(path, os.X_OK)), name
    for name in ("core/rfb.js", "LICENSE.txt", "docs/LICENSE.MPL-2.0", "vendor/pako/LICENSE"):
        assert f"humangap/novnc/{name}" in packed


def test_the_sdist_gives_the_same_wheel_without_npm(build, wheel):
    assert contents(build("wheel", build("sdist", TOP), has_npm=False)) == contents(wheel)


def test_a_checkout_without_npm_is_refused_with_remedies_that_work(build):
    said = build("wheel", TOP, has_npm=False, status=1)
    assert "apt-get install npm" in said
    assert "HATCH_BUILD_NO_HOOKS=1" in said
    packed = contents(build("wheel", TOP, has_npm=False, HATCH_BUILD_NO_HOOKS="1"))
    assert "humangap/templates/base.html" in packed
    assert "humangap/novnc/core/rfb.js" not in packed


@pytest.fixture(scope="module", params=["wheel", "git"])
def demo(request, tmp_path_factory):
    source = request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{TOP.as_uri()}"
    with Installed(tmp_path_factory.mktemp(request.param), source).demo() as demo:
        yield demo


def test_the_image_is_current_and_the_certificates_hold(demo):
    assert demo.humangap.json("image", "show")["digest"] == image_store.built().digest
    checked = demo.humangap.json("tasks", "check", "--stored")["tasks"]
    assert [it["ok"] for it in checked] == [True] * 110


def test_a_remedy_names_docs_that_are_there(demo):
    said = demo.humangap.refusal("join", "--address", "127.0.0.1")
    docs = Path(said.partition("The docs are in ")[2].strip())
    assert docs.is_relative_to(demo.humangap.programs.parent)
    assert (docs / "hosts.md").is_file()


def test_the_reference_scores_and_a_browser_shows_a_live_desktop_and_the_gap(demo, page, tmp_path):
    (attempt,) = demo.humangap.json("run", "total-expenses", "--agent", "reference")["attempts"]
    assert attempt["score"] == 1
    begin(page, "Total the travel expenses")
    changing(page, [10, 165, 90, 20], lambda: click(page, 270, 333))  # Calc names the cell
    end(page, "Done").to_contain_text("Score 0")
    (tmp_path / "steps").write_text("DONE")
    demo.humangap.json("run", "total-expenses", "--agent", f"script:{tmp_path}/steps")
    page.get_by_role("link", name="Gap", exact=True).click()
    expect(page.locator("#gaps .chart .legendtext")).to_have_text(["People", "script:steps"])


def test_the_client_installs_in_under_20_mb_and_solves_a_task(demo, tmp_path):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    empty = megabytes(venv)
    run(venv / "bin/pip", "install", f"git+{TOP.as_uri()}#subdirectory=client")
    assert megabytes(venv) - empty < 20
    assert [*venv.glob("lib/*/site-packages/humangap/py.typed")]
    key = demo.humangap.json("keys", "create", "light")["key"]
    variables = {"HUMANGAP_URL": demo.url, "HUMANGAP_KEY": key}
    assert "Score: 1.0" in run(venv / "bin/python", TOP / "examples/with_client.py", env=variables)


def megabytes(folder):
    return int(run("du", "--summarize", "--block-size=MB", folder).partition("MB")[0])
