"""How often one client may sign in, enter a study or call the API."""

import contextlib
import ipaddress
from dataclasses import dataclass

from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from limits import RateLimitItem, RateLimitItemPerSecond
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter
from redis import RedisError

from humangap.config import services

MINUTES = 5

# All web servers count together on Redis. Each also counts locally, for when Redis is away.
shared = FixedWindowRateLimiter(
    RedisStorage(services.redis_url(), socket_connect_timeout=1, socket_timeout=1)
)
local = FixedWindowRateLimiter(MemoryStorage())


@dataclass(frozen=True)
class Rate:
    """Allows each `who` up to `most` requests, in a window of `seconds` that opens at the first."""

    name: str
    most: int
    seconds: int = MINUTES * 60

    def is_reached(self, *who: str) -> bool:
        with contextlib.suppress(RedisError):
            if not shared.test(*self._counter(who)):
                return True
        return not local.test(*self._counter(who))

    def count(self, *who: str) -> None:
        with contextlib.suppress(RedisError):
            shared.hit(*self._counter(who))
        local.hit(*self._counter(who))

    def _counter(self, who: tuple[str, ...]) -> tuple[RateLimitItem, str]:
        """The key is a hash, since Redis may write to a disk and `who` is a name or an address."""
        key = salted_hmac(self.name, repr(who), algorithm="sha256").hexdigest()
        return RateLimitItemPerSecond(self.most, self.seconds), key


# The first is the lowest, so that a stranger at one address cannot lock a researcher out.
WRONG_PASSWORDS = Rate("name-at-address", 10)
WRONG_PASSWORDS_FOR_A_NAME = Rate("name", 100)
WRONG_PASSWORDS_FROM_AN_ADDRESS = Rate("address", 100)
# A hall of 2,000 has one address, and each of them may load the link five times.
ENTRY_REQUESTS = Rate("entry", 10_000)
# Each can cost a request to Prolific, which limits ours.
FALSE_ARRIVALS = Rate("false-arrival", 100)
API_REQUESTS = Rate("api", 100, seconds=1)


def client(request: HttpRequest) -> str:
    """The client's IP address. Behind a trusted proxy, uvicorn has filled in the forwarded one."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    # One household has a whole /64.
    return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
