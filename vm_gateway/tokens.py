"""Short-lived tokens, each for one attempt's desktop in one role."""

import time
from typing import Literal, NamedTuple

from itsdangerous import BadData, URLSafeTimedSerializer

Role = Literal["actor", "viewer", "recording"]

LIFETIME_SECONDS = 30


class Grant(NamedTuple):
    attempt: str
    role: Role


def issue(secret: str, grant: Grant) -> str:
    return _serializer(secret).dumps(grant)


def verify(secret: str, token: str) -> Grant | None:
    try:
        grant, issued = _serializer(secret).loads(token, return_timestamp=True)
    except BadData:
        return None
    # Either way, since the machine that issued it may have a clock that is a little ahead.
    return Grant(*grant) if abs(time.time() - issued.timestamp()) <= LIFETIME_SECONDS else None


def _serializer(secret: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(secret, salt="humangap.desktop")
