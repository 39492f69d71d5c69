"""Puts noVNC, as package-lock.json pins it and with its licences, into the sdist and the wheel."""

import platform
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PLACES = {"sdist": "platform/humangap/novnc", "wheel": "humangap/novnc"}
WITHOUT = "For reports alone, set HATCH_BUILD_NO_HOOKS=1, which leaves noVNC out."


class NoVnc(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._work = tempfile.TemporaryDirectory()
        # An editable install serves the checkout's node_modules, and an sdist has its own copy.
        if version == "editable" or Path(self.root, PLACES["sdist"]).is_dir():
            return
        if npm := shutil.which("npm"):
            folder = self._fetch(npm, Path(self._work.name))
            build_data["force_include"][str(folder)] = PLACES[self.target_name]
        elif platform.system() == "Linux":
            self.app.abort(
                "Building humangap needs npm, to fetch noVNC. Run `sudo apt-get install npm`, or "
                f"install a wheel that was built elsewhere. {WITHOUT}"
            )
        else:
            self.app.display_warning("There is no npm, so noVNC is left out. Only Linux needs it.")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()

    def _fetch(self, npm: str, work: Path) -> Path:
        """Not from the checkout's node_modules, whose files no checksum vouches for."""
        for name in ("package.json", "package-lock.json"):
            shutil.copy(Path(self.root, name), work)
        command = [npm, "ci", "--omit=dev", "--prefer-offline", "--ignore-scripts"]
        command += ["--loglevel=error", "--no-audit", "--no-fund", "--no-update-notifier"]
        if subprocess.run(command, cwd=work, stdin=subprocess.DEVNULL, check=False).returncode:
            self.app.abort(f"npm could not fetch noVNC. Check the network. {WITHOUT}")
        return work / "node_modules" / "@novnc" / "novnc"
