"""client/pyproject.toml lists all that the client needs. test_installs.py really installs it."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import grimp

TOP = Path(__file__).parents[2]
PACKAGE = tomllib.loads((TOP / "client" / "pyproject.toml").read_text())
SERVER = tomllib.loads((TOP / "pyproject.toml").read_text())


def test_its_files_suffice_and_a_users_modules_of_our_names_do_no_harm(tmp_path):
    files = PACKAGE["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    for source, place in files.items():
        (tmp_path / place).parent.mkdir(exist_ok=True)
        copy = shutil.copytree if (TOP / "client" / source).is_dir() else shutil.copy
        copy(TOP / "client" / source, tmp_path / place)
    for name in ("scoring", "sessions", "vm_gateway", "django"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')")
    program = "import humangap.client, humangap.gym; print(humangap.__file__)"
    found = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert Path(found.strip()).parent == tmp_path / "humangap"


def test_it_depends_on_what_it_imports_in_the_versions_that_the_server_is_tested_with():
    graph = grimp.build_graph("humangap", include_external_packages=True, cache_dir=None)
    imported = graph.find_upstream_modules("humangap.client") - sys.stdlib_module_names
    libraries = {it for it in imported if not it.startswith(("humangap", "pydantic_"))}
    project = PACKAGE["project"]
    assert libraries == {re.match(r"\w+", it)[0] for it in project["dependencies"]}
    needed = {*project["dependencies"], *project["optional-dependencies"]["gym"]}
    assert needed <= set(SERVER["project"]["dependencies"])
    assert project["version"] == SERVER["project"]["version"]
