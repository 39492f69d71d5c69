"""Signed, short-lived tokens. Each lets a browser connect to one desktop in one role."""

import time
from typing import Literal, NamedTuple

from itsdangerous import BadData, URLSafeTimedSerializer

# An actor sends input, a viewer only watches, and `recording` fetches the video so far.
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
    # The age may be negative, since the issuing machine's clock may be a little ahead.
    return Grant(*grant) if abs(time.time() - issued.timestamp()) <= LIFETIME_SECONDS else None


def _serializer(secret: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(secret, salt="humangap.desktop")
