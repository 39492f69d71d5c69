"""Where a host's gateway keeps its sockets and the files of running attempts."""

from dataclasses import dataclass
from pathlib import Path

from vm_gateway.tokens import Role


@dataclass(frozen=True)
class GatewayPaths:
    sockets: Path
    spool: Path

    @property
    def api(self) -> Path:
        return self.sockets / "gateway"

    @property
    def websockify(self) -> Path:
        return self.sockets / "websockify"

    @property
    def certificate(self) -> Path:
        """With its key."""
        return self.sockets / "websockify.pem"

    @property
    def desktops(self) -> Path:
        """Not among the sockets, since a VM's disk is in here and /tmp may be in memory."""
        return self.spool / "desktops"

    @property
    def browser_sockets(self) -> Path:
        return self.sockets / "browsers"

    def browser_socket(self, attempt: str, role: Role) -> Path:
        return self.browser_sockets / attempt / role

    def event_log(self, attempt: str) -> Path:
        return self.spool / f"{attempt}.jsonl"

    def spooled(self) -> list[str]:
        """The attempts whose files are here."""
        return [path.stem for path in self.spool.glob("*.jsonl")]

    def recording(self, attempt: str) -> Path:
        return self.spool / f"{attempt}.nut"
