"""Local files in place of a desktop, so that `humangap score` can run a task's getters on them."""

import posixpath
from dataclasses import dataclass, field

from vm_gateway.client import CommandResult, GuestRefusal


@dataclass
class GivenFiles:
    files: dict[str, bytes]
    asked: set[str] = field(default_factory=set)

    def read(self, path: str) -> bytes:
        self.asked.add(path := absolute(path))
        if path not in self.files:
            raise GuestRefusal("it was not given", missing=True)
        return self.files[path]

    def run(self, argv: list[str], seconds: float) -> CommandResult:
        raise NotImplementedError


def absolute(path: str) -> str:
    return posixpath.normpath(posixpath.join("/home/user", path.removeprefix("~/")))
