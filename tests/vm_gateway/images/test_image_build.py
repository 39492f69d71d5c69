"""How a build fails. The real one is run by scripts/setup, and every desktop test uses it."""

import os
import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from humangap.common.errors import Refusal
from tests.support import wait_for
from vm_gateway.images import image_build, image_copy, image_store

# With no packages to fetch and no sudo to ask, the build reaches mmdebstrap at once.
BUILD = """
import sys
from humangap.common import errors
from vm_gateway.images import image_build, image_store
image_build._stage_recipe = lambda _: image_store.RECIPE
image_build.as_root = list
image_build.FREE_BYTES_NEEDED = 0
try:
    image_build.build(lambda *_: None)
except errors.Refusal as refusal:
    sys.exit(str(refusal))
"""


@pytest.fixture
def start_build(tmp_path, monkeypatch):
    monkeypatch.setenv("HUMANGAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def start(then):
        builder = tmp_path / "mmdebstrap"
        builder.write_text(
            f"#!/bin/sh\ntar -c -C {image_store.RECIPE} .\ntouch {tmp_path}/begun\n{then}\n"
        )
        builder.chmod(0o755)
        command = [sys.executable, "-c", BUILD]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)

    return start


@pytest.mark.parametrize("interruption", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_build_leaves_no_image(start_build, tmp_path, interruption):
    with start_build("sleep 600") as build:
        wait_for((tmp_path / "begun").exists)
        os.killpg(build.pid, interruption)
    with pytest.raises(Refusal, match="humangap image build"):
        image_store.current()

    said = start_build("echo 'E: no mirror' >&2; exit 1").communicate()[1]
    assert "E: no mirror" in said
    assert "Traceback" not in said
    assert sorted(path.name for path in image_store.images_folder().iterdir()) == [
        ".lock",
        "build.log",
    ]


def test_a_build_that_waited_for_another_takes_its_image(start_build, tmp_path):
    recipe = image_store.recipe_hash()
    other = image_store.Image(
        folder=tmp_path, digest="a" * 64, recipe=recipe, built=datetime.now(UTC)
    )
    with image_build.staging_folder() as work:
        build = start_build("exit 1")
        assert "Waiting for another command" in build.stderr.readline()
        (work / "image").mkdir()
        (work / "image" / image_store.MANIFEST).write_text(other.model_dump_json())
        (work / "image").rename(image_store.images_folder() / "other")
    assert (build.communicate()[1], build.returncode) == ("", 0)
    assert not (tmp_path / "begun").exists()


def test_the_image_lists_its_digest_and_packages():
    image = image_store.current()
    assert len(image.digest) == 64
    assert {"libreoffice-calc", "vlc", "thunar", "pip:pyautogui"} <= image.packages.keys()
    assert image.packages["libreoffice-calc"].startswith("4:7.4")


def test_an_exported_image_keeps_its_digest_on_another_host(tmp_path, monkeypatch):
    small = image_store.current().model_copy(update={"folder": tmp_path / "small"})
    small.root.mkdir(parents=True)
    (small.root / "program").touch(0o751)
    (small.folder / image_store.MANIFEST).write_text(small.model_dump_json())
    file = tmp_path / "image.tar"
    image_copy.pack(small, file)

    monkeypatch.setenv("HUMANGAP_CACHE", str(tmp_path / "other"))
    whole = file.read_bytes()
    for damaged in (b"", whole[:-512], whole.replace(b"vlc", b"vlx")):
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(Refusal, match="is damaged"):
            image_copy.unpack(tmp_path / "damaged")
    assert image_store.finished() == []
    assert image_copy.unpack(file) == image_copy.unpack(file) == image_store.current()
    assert image_store.current().digest == small.digest
    assert (image_store.current().root / "program").stat().st_mode & 0o777 == 0o751
