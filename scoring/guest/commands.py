"""A command in a task file, given as a list of words or as one line."""

import re
import shlex
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from humangap.protocol.validation import Strict

# The sandbox's sudo accepts any password, so this is no secret.
CLIENT_PASSWORD = "password"  # noqa: S105
# What a command prints when it is faulty itself, whatever the actor has done.
_BROKEN = re.compile(
    r"^(?:ba)?sh: (?:line )?\d+: (?:[\w.+-]+: (?:command )?not found|Syntax error.*)$"
    r'|^  File "<string>", line \d+.*\n(?:    .*\n)*(?:ModuleNotFound|Name|Syntax)Error: .*',
    re.MULTILINE,
)


class BrokenCommand(Exception):
    """A task's command names a program or module that the image lacks, or has a syntax error."""


def _words_or_line(value: Any) -> str | list[str]:
    if isinstance(value, list) and value and all(isinstance(v, str | int | float) for v in value):
        return [str(word) for word in value]
    if isinstance(value, str) and value.strip():
        return value
    raise ValueError('write a line such as "ls -l", or its words, such as ["ls", "-l"].')


class Command(Strict, frozen=True):
    command: Annotated[str | list[str], BeforeValidator(_words_or_line)]
    shell: bool = False

    @model_validator(mode="after")
    def _can_be_split(self) -> Self:
        try:
            self.argv()
        except ValueError as error:
            raise ValueError("a quotation in the command is not closed. Close it.") from error
        return self

    @property
    def line(self) -> str:
        """The command as one string, for messages and searches. It is not quoted for a shell."""
        return self.command if isinstance(self.command, str) else " ".join(self.command)

    def raise_if_broken(self, stderr: str) -> None:
        if found := _BROKEN.search(stderr[-4000:]):
            raise BrokenCommand(f"`{self.line}` is faulty: {found[0].splitlines()[-1]}")

    def argv(self) -> list[str]:
        if self.shell:
            # As in Python's subprocess, which OSWorld uses, further words become $0, $1 and so on.
            return ["sh", "-c", *([self.line] if isinstance(self.command, str) else self.command)]
        return shlex.split(self.command) if isinstance(self.command, str) else self.command

    def argv_for(self, screen: tuple[int, int]) -> list[str]:
        """`argv`, with OSWorld's placeholders replaced. Other braces stay."""
        words = self.argv()
        for name, value in {
            "CLIENT_PASSWORD": CLIENT_PASSWORD,
            "SCREEN_WIDTH": screen[0],
            "SCREEN_HEIGHT": screen[1],
            "SCREEN_WIDTH_HALF": screen[0] // 2,
            "SCREEN_HEIGHT_HALF": screen[1] // 2,
        }.items():
            words = [word.replace(f"{{{name}}}", str(value)) for word in words]
        return words
