import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("humangap"))


class Installation:
    """The installed command, on a data folder of its own."""

    def __init__(self, home):
        self.home = home
        self.environment = os.environ | {"HUMANGAP_HOME": str(home)}

    def spawn(self, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([COMMAND, *map(str, arguments)], env=self.environment, **pipes)

    def json(self, *arguments, status=0):
        process = self.spawn(*arguments, "--json")
        output, errors = process.communicate()
        assert process.returncode == status, output + errors
        return json.loads(output)

    def refusal(self, *arguments):
        process = self.spawn(*arguments)
        output, errors = process.communicate()
        assert (process.returncode != 0, output) == (True, "")
        assert "Traceback" not in errors
        return errors


@pytest.fixture
def humangap(tmp_path):
    return Installation(tmp_path / "home")
