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
        """The socket on which the gateway answers workers."""
        return self.sockets / "gateway"

    @property
    def websockify(self) -> Path:
        return self.sockets / "websockify"

    @property
    def certificate(self) -> Path:
        """websockify's TLS certificate, with its private key."""
        return self.sockets / "websockify.pem"

    @property
    def desktops(self) -> Path:
        """It holds VMs' disks, so it is not under `sockets`, which may be in memory."""
        return self.spool / "desktops"

    @property
    def browser_sockets(self) -> Path:
        return self.sockets / "browsers"

    def browser_socket(self, attempt: str, role: Role) -> Path:
        return self.browser_sockets / attempt / role

    def event_log(self, attempt: str) -> Path:
        return self.spool / f"{attempt}.jsonl"

    def spooled(self) -> list[str]:
        """The ids of the attempts that have files in the spool folder."""
        return [path.stem for path in self.spool.glob("*.jsonl")]

    def recording(self, attempt: str) -> Path:
        return self.spool / f"{attempt}.nut"
