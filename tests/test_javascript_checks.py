"""scripts/check-js finds faults in a new file, and none in the older files that it imports."""

import shutil
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("document.title = clock(1);", None),
        ('document.title = String(clock(1) == "");', "noDoubleEquals"),
        ("document.title = clock(1).length;", "new.js(3,1): error TS2322"),
    ],
)
def test_a_new_file_is_linted_and_type_checked(tmp_path, line, complaint):
    for folder in ("scripts", "static"):
        shutil.copytree(TOP / folder, tmp_path / folder)
    shutil.copy(TOP / "biome.json", tmp_path)
    (tmp_path / "node_modules").symlink_to(TOP / "node_modules")
    (tmp_path / "static/player/new.js").write_text(
        f'import {{ clock }} from "./dom.js";\n\n{line}\n'
    )
    run = subprocess.run(tmp_path / "scripts/check-js", capture_output=True, text=True, check=False)
    assert run.returncode == (1 if complaint else 0)
    assert (complaint or "") in run.stdout + run.stderr
