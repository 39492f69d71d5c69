"""Short-lived tokens, each for one attempt's desktop in one role."""

from typing import Literal, NamedTuple

from itsdangerous import BadData, URLSafeTimedSerializer

Role = Literal["actor", "viewer"]

LIFETIME_SECONDS = 30


class Grant(NamedTuple):
    attempt: str
    role: Role


def issue(secret: str, grant: Grant) -> str:
    return _serializer(secret).dumps(grant)


def verify(secret: str, token: str) -> Grant | None:
    try:
        return Grant(*_serializer(secret).loads(token, max_age=LIFETIME_SECONDS))
    except BadData:
        return None


def _serializer(secret: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(secret, salt="humangap.desktop")
