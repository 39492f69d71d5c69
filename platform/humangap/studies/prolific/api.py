"""A client for the parts of Prolific's HTTP API that humangap uses."""

import base64
import contextlib
from collections.abc import Callable
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated, Any, TypeVar

import httpx
from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac
from pydantic import AliasChoices, BaseModel, Field, ValidationError, WrapValidator

from humangap.common.errors import Refusal
from humangap.common.retries import retrying

Model = TypeVar("Model", bound=BaseModel)

PAUSES_SECONDS, MAX_PAUSE_SECONDS = (0.5, 1, 2), 10
TRIES = 1 + len(PAUSES_SECONDS)
TIMEOUT_SECONDS = 20
PAGE_SIZE, MAX_PAGES = 200, 1000
ID = r"^[0-9A-Za-z_-]{1,64}$"


def _or_none(value: object, parse: Callable[[object], datetime]) -> datetime | None:
    """Read an invalid time as None, since its submission must still be paid."""
    with contextlib.suppress(ValidationError):
        moment = parse(value)
        return moment and moment.replace(tzinfo=moment.tzinfo or UTC)
    return None


Moment = Annotated[datetime | None, WrapValidator(_or_none)]


class Failure(Refusal):
    def __init__(self, cause: str, response: httpx.Response | None = None) -> None:
        super().__init__(cause)
        self.response = response


class Declined(Failure):
    """Prolific said no, so nothing happened there."""


class Rejected(Declined):
    """Prolific refused this very request, and would refuse it again."""


class Busy(Declined):
    """Prolific's rate limit was reached."""


class Unanswered(Failure):
    """It is not known whether Prolific carried the request out."""


class Named(BaseModel):
    id: str = Field(pattern=ID)


class RemoteStudy(Named):
    status: str = Field(max_length=40)
    total_cost: float | None = Field(None, ge=0)
    reward: float | None = None
    currency_code: str | None = None
    project: str | None = Field(None, pattern=f"{ID}|^$")
    is_external_study_url_secure: bool | None = None


class Submission(Named):
    """Prolific also sends an IP address and a date of birth, which are dropped here."""

    participant: str = Field(
        validation_alias=AliasChoices("participant_id", "participant"), pattern=ID
    )
    status: str = Field(max_length=40)
    study_id: str | None = Field(None, pattern=ID)
    parent_study_id: str | None = None  # a quota or representative sample has a child per stratum
    completed_at: Moment = None
    return_requested: Moment = None
    code: str | None = Field(None, validation_alias=AliasChoices("study_code", "entered_code"))
    bonus_payments: list[float] | None = None  # only when it is fetched by itself


class Page(BaseModel):
    results: list[dict[str, Any]]


class Api:
    def __init__(self, encrypted_token: str) -> None:
        self._headers = {"Authorization": f"Token {decrypt(encrypted_token)}"}

    def send(
        self, method: str, path: str, body: Any = None, *, tries: int = TRIES
    ) -> httpx.Response:
        """Pass `tries=1` for a request that is not safe to repeat."""
        url = settings.PROLIFIC_URL + (path if path.startswith("/") else f"/api/v1/{path}")
        retry = retrying(PAUSES_SECONDS[: tries - 1], _is_transient, max_pause=MAX_PAUSE_SECONDS)
        return retry(self._request, method, url, body)

    def _request(self, method: str, url: str, body: Any) -> httpx.Response:
        try:
            reply = httpx.request(
                method, url, json=body, headers=self._headers, timeout=TIMEOUT_SECONDS
            )
        except httpx.HTTPError as error:
            said = f"Prolific did not answer ({type(error).__name__}). Try again later."
            raise Unanswered(said) from None
        if not reply.is_success:
            raise _failure(reply)
        return reply

    def ask(
        self, model: type[Model], method: str, path: str, body: Any = None, *, tries: int = TRIES
    ) -> Model:
        return read(model, self.send(method, path, body, tries=tries).content)

    def submission(self, name: str, *, tries: int = TRIES) -> Submission:
        return self.ask(Submission, "GET", f"submissions/{name}/", tries=tries)

    def submissions(self, study: str) -> list[Submission]:
        """Read pages until one brings nothing new, since Prolific may cap a page's size."""
        rows: dict[str, dict[str, Any]] = {}
        query = f"submissions/?study={study}&ordering=started_at&page_size={PAGE_SIZE}"
        for number in range(1, MAX_PAGES):
            try:
                page = self.ask(Page, "GET", f"{query}&page={number}").results
            except Rejected:  # there is no such page
                if number == 1:
                    raise
                break
            if not (new := {name: row for row in page if (name := str(row.get("id"))) not in rows}):
                break
            rows |= new
        found = []
        for row in rows.values():
            with contextlib.suppress(Unanswered):  # its person then shows as not seen there
                found.append(read(Submission, {"study_id": study} | row))
        return found


def read(model: type[Model], data: bytes | dict[str, Any]) -> Model:
    try:
        if isinstance(data, bytes):
            return model.model_validate_json(data)
        return model.model_validate(data)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "its form"
        raise Unanswered(f"Prolific's answer was not understood ({where}).") from None


def encrypt(secret: str) -> str:
    """A token has all of an account's rights, so a copy of the database must not give it away."""
    return _cipher().encrypt(secret.encode()).decode()


def decrypt(encrypted: str) -> str:
    try:
        return _cipher().decrypt(encrypted).decode()
    except InvalidToken:
        raise Unanswered("The study has no usable Prolific token. Enter it on its page.") from None


def _cipher() -> Fernet:
    key = salted_hmac("prolific", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def _is_transient(error: BaseException) -> bool:
    return isinstance(error, Busy | Unanswered)


def _failure(reply: httpx.Response) -> Failure:
    if reply.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return Declined("Prolific does not accept the token. Enter a new one on the study's page.")
    if reply.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        return Busy("Prolific is busy. Try again in a minute.", reply)
    said = " ".join(reply.text.split())[:300]
    if reply.is_client_error and reply.status_code != HTTPStatus.REQUEST_TIMEOUT:
        return Rejected(f"Prolific refused it ({reply.status_code}): {said}")
    return Unanswered(f"Prolific failed ({reply.status_code}). Try again later.", reply)
