"""Writes a running attempt's log or recording, and loses nothing if the disk is briefly full."""

from pathlib import Path

# Over half an hour of a recording of office work.
MAX_HELD_BYTES = 2**26


class SpoolFile:
    """Data that does not fit on the disk is held in memory, and retried at the next write."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb", buffering=0)
        self._held = bytearray()
        self._error = OSError()

    def write(self, data: bytes) -> int:
        if len(self._held) <= MAX_HELD_BYTES:
            self._held += data
            self._catch_up()
        return len(data)

    def close(self) -> None:
        """Raises OSError if the file is incomplete."""
        if len(self._held) <= MAX_HELD_BYTES:
            self._catch_up()
        self._file.close()
        if self._held:
            cause = f"{self._error.strerror} for {self._file.name}. Make room there"
            raise OSError(self._error.errno, cause)

    def _catch_up(self) -> None:
        try:
            while self._held:
                del self._held[: self._file.write(self._held)]
        except OSError as error:
            self._error = error
