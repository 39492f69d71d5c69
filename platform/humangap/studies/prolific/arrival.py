"""Checks that someone who arrives was sent by Prolific."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

import jwt
from django.core.cache import cache

from humangap.common.errors import Refusal
from humangap.studies.models import Entry, Round
from humangap.studies.participation import visits
from humangap.studies.prolific import api, listing
from humangap.studies.prolific.api import Api, Submission, Unanswered

KEYS_PATH = "/.well-known/study/jwks.json"
KEYS_SECONDS, REFETCH_SECONDS = 12 * 3600, 60
LEEWAY_SECONDS = 60
MAX_TOKEN_LENGTH = 8192
NOT_FROM_PROLIFIC = (
    "This link is incomplete or out of date. Please open the study from Prolific again."
)


def enter(round: Round, query: Mapping[str, object]) -> Entry:
    """Raises Unanswered if Prolific cannot be asked, and Refusal if it did not send them."""
    ids = {name: str(query.get(name, "")) for name in ("PROLIFIC_PID", "SESSION_ID", "STUDY_ID")}
    if not all(re.fullmatch(api.ID, each) for each in ids.values()):
        raise Refusal(NOT_FROM_PROLIFIC)
    person, submission = ids["PROLIFIC_PID"], ids["SESSION_ID"]
    # Their submission's id is known only to them, so it lets them back in when a token is stale.
    if known := round.entries.filter(key=person, submission=submission).first():
        return known
    child = _verify(round, ids, str(query.get("prolific_token", ""))) if round.prolific_id else ""
    entry = visits.enter(round, person, panel_id=person, submission=submission, panel_study=child)
    if entry.submission != submission and not round.prolific_id:
        raise Refusal("You have entered this study before, and can take part only once.")
    return entry


def _verify(round: Round, ids: dict[str, str], token: str) -> str:
    """Returns the id of the child study that the person came through, if there is one."""
    prolific = Api(round.study.prolific_token)
    is_signed = _is_signed(prolific, ids, token[:MAX_TOKEN_LENGTH]) if round.is_signed else None
    if is_signed and ids["STUDY_ID"] == round.prolific_id:
        return ""
    if is_signed is False or not (found := _look_up(prolific, ids["SESSION_ID"])):
        raise Refusal(NOT_FROM_PROLIFIC)
    is_ours = {round.prolific_id, ids["STUDY_ID"]} <= {found.study_id, found.parent_study_id}
    if not is_ours or found.participant != ids["PROLIFIC_PID"]:
        raise Refusal(NOT_FROM_PROLIFIC)
    return found.study_id if found.study_id and found.study_id != round.prolific_id else ""


def _is_signed(prolific: Api, ids: dict[str, str], token: str) -> bool | None:
    """Whether Prolific signed these ids. None if the token is expired, or Prolific is away."""
    try:
        key = _key(prolific, jwt.get_unverified_header(token).get("kid"))
        options: jwt.types.Options = {"require": ["exp", "aud"], "verify_aud": False}
        claims = jwt.decode(token, key, ["RS256"], options, leeway=LEEWAY_SECONDS)
    except (jwt.ExpiredSignatureError, Unanswered):
        return None
    except jwt.PyJWTError:
        return False
    signed = claims.get("prolific")
    return _is_for_us(claims["aud"]) and isinstance(signed, dict) and ids.items() <= signed.items()


def _look_up(prolific: Api, submission: str) -> Submission | None:
    try:
        return prolific.submission(submission, tries=2)
    except api.Rejected:
        return None
    except api.Declined as refusal:  # busy, or our token is wrong: no fault of this person
        raise Unanswered(str(refusal)) from refusal


def _is_for_us(audience: object) -> bool:
    """Prolific documents the audience as our domain, but it may be the study's whole address."""
    ours = urlsplit(listing.origin())
    names = map(str, audience if isinstance(audience, list) else [audience])
    hosts = (urlsplit(name if "//" in name else f"//{name}").hostname for name in names)
    return ours.hostname in hosts


def _key(prolific: Api, name: object) -> jwt.PyJWK:
    """Prolific's key of that name. An unknown name may be forged, so refetching is rate-limited."""
    text = cache.get("prolific-keys")
    keys = {key.key_id: key for key in jwt.PyJWKSet.from_json(text).keys} if text else {}
    if name not in keys and (not text or cache.add("prolific-keys-fetched", True, REFETCH_SECONDS)):
        try:
            text = prolific.send("GET", KEYS_PATH, tries=2).text
            keys = {key.key_id: key for key in jwt.PyJWKSet.from_json(text).keys}
        except (Refusal, ValueError, jwt.PyJWTError) as error:
            raise Unanswered("Prolific's keys could not be read.") from error
        cache.set("prolific-keys", text, KEYS_SECONDS)
    if not isinstance(name, str) or name not in keys:
        raise jwt.InvalidTokenError
    return keys[name]
