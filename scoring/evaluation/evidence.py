"""Evidence: what a task's getters returned when an attempt ended. See docs/formats.md."""

import hashlib
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from scoring.guest.getters import Getter, Missing, Sources
from scoring.tasks.instances import digest


class Item(BaseModel):
    """One getter's value: JSON data, a file's checksum, or why there was neither."""

    getter: str
    label: str
    value: Any = None
    file: str | None = None
    missing: str | None = None


class Evidence(BaseModel):
    version: Literal[1] = 1
    collected: datetime = Field(default_factory=lambda: datetime.now(UTC))
    items: dict[str, Item] = {}
    files: dict[str, bytes] = Field(default={}, exclude=True)

    def add(
        self, getter: Getter, sources: Sources, run: Callable[[Getter, Sources], Any] | None = None
    ) -> None:
        """`run` is a guest's own way to run getters."""
        if key(getter) in self.items:
            return
        item = Item(getter=getter.type, label=getter.label)
        try:
            value = run(getter, sources) if run else getter.get(sources)
        except Missing as missing:
            item.missing = str(missing)
        else:
            if isinstance(value, bytes):
                item.file = hashlib.sha256(value).hexdigest()
                self.files[item.file] = value
            else:
                item.value = value
        self.items[key(getter)] = item

    def lacking(self, getters: Iterable[Getter]) -> list[str]:
        """The labels of the getters that never ran. Finding nothing counts as having run."""
        asked = (getter for getter in getters if not getter.from_task)
        return list(dict.fromkeys(each.label for each in asked if key(each) not in self.items))

    def value(self, getter: Getter) -> Any:
        """Raises Missing if the getter found nothing."""
        item = self.items[key(getter)]
        if item.missing is not None:
            raise Missing(item.missing)
        return self.files[item.file] if item.file else item.value


def key(getter: Getter) -> str:
    return digest(getter.model_dump(exclude={"dest"}, exclude_defaults=True))[:16]
