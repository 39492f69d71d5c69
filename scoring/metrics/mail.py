"""Metrics for Thunderbird's mail. See docs/checks/mail.md."""

import re
from collections.abc import Iterable, Iterator
from typing import Self

from pydantic import BaseModel, model_validator

from humangap.protocol.validation import OneOrMore, Strict
from scoring.formats.actor_files import as_text
from scoring.formats.thunderbird import messages, printed
from scoring.formats.thunderbird.messages import READ, STARRED, Email
from scoring.metrics import mail_extras
from scoring.metrics.base import Metric, Verdict
from scoring.metrics.mail_slips import Slip, listed, mentions, verdict

OWN_ADDRESS = "robin@example.org"


class Store(BaseModel):
    folders: dict[str, str]
    sent: list[str]
    files: dict[str, str] = {}


class Change(Strict, frozen=True):
    folder: OneOrMore | None = None  # any of them; "" is nowhere
    starred: bool | None = None
    read: bool | None = None
    tags: list[str] | None = None


class Enclosed(Strict, frozen=True, coerce_numbers_to_str=True):
    name: str | None = None
    same_as: str | None = None
    contains: list[str] = []


class Sent(Strict, frozen=True, coerce_numbers_to_str=True):
    to: OneOrMore
    cc: OneOrMore | None = None
    bcc: OneOrMore = []
    subject: str = ""
    says: list[str | list[str]] = []
    omits: list[str] = []
    attachments: list[Enclosed] | None = None


class Mailbox(Strict, frozen=True):
    before: str = ""
    changes: dict[str, Change] = {}
    sent: list[Sent] = []
    saved: dict[str, str] = {}

    @model_validator(mode="after")
    def _names_its_messages(self) -> Self:
        known = re.findall(r"^Message-ID: <(.*)@", self.before, re.MULTILINE)
        if unknown := {*self.changes, *self.saved.values()} - {*known}:
            raise ValueError(f"before has no message {min(unknown)!r}. Correct the id.")
        if len({*known}) < len(known):
            raise ValueError("two messages of before have the same id. Change one.")
        return self


def check_mailbox(found: str, rules: Mailbox) -> Verdict:
    store = printed(Store, found)
    kept = [
        message
        for path, mbox in store.folders.items()
        for message in messages.in_mbox(_bytes(mbox), messages.folder_name(path))
    ]
    # What `same_as` and `saved` can name: a file, or a message with attachments.
    checksums = {it.id: {each.checksum for each in it.attachments} for it in kept}
    checksums |= {path: {checksum} for path, checksum in store.files.items()}
    slips = list(_in_sent([messages.parse(_bytes(it)) for it in store.sent], rules.sent, checksums))
    for path, source in rules.saved.items():
        if store.files.get(path) not in checksums.get(source, ()):
            there = "Another file" if path in store.files else "No such file"
            slips.append((f"{path} is the attachment of the message {source!r}", there))
    for before in messages.in_mbox(rules.before.encode()):
        copies = [it for it in kept if it.id == before.id]
        slips += _in_kept(before, rules.changes.get(before.id, Change()), copies)
    return verdict(slips, "The mail as asked, and the rest unchanged")


def _in_kept(before: Email, change: Change, copies: list[Email]) -> Iterator[Slip]:
    title = f"“{before.subject}”"
    allowed = change.folder or [before.folder]
    folders = [it.folder for it in copies] or [""]
    if len(folders) > 1 or folders[0].casefold() not in map(str.casefold, allowed):
        where = " or ".join(it or "no folder" for it in allowed)
        yield f"{title} in {where}", f"It is in {' and '.join(folders) or 'no folder'}"
        return
    starred = bool(before.status & STARRED) if change.starred is None else change.starred
    tags = before.tags if change.tags is None else frozenset(change.tags)
    for now in copies:
        if starred != bool(now.status & STARRED):
            yield (
                f"{title} with {'a' if starred else 'no'} star",
                f"It has {'none' if starred else 'one'}",
            )
        if change.read not in (None, bool(now.status & READ)):
            yield f"{title} marked as {'read' if change.read else 'unread'}", "It is not"
        if tags != now.tags:
            yield f"{title} with the tags: {listed(tags)}", f"Its tags: {listed(now.tags)}"


def _in_sent(
    sent: list[Email], wanted: list[Sent], checksums: dict[str, set[str]]
) -> Iterator[Slip]:
    """Each wanted mail is paired with the sent one that is most like it."""
    left = [it for it in sent if it.envelope - {OWN_ADDRESS}]
    for rule in wanted:
        faults = [list(_in_one(it, rule, checksums)) for it in left]
        meant = [i for i, it in enumerate(left) if it.envelope & _people([*rule.to, *rule.bcc])]
        if meant:
            best = min(meant, key=lambda i: len(faults[i]))
            del left[best]
            yield from faults[best]
        else:
            yield f"A mail to {listed([*rule.to, *rule.bcc])}", "None was sent there"
    for stray in left:
        yield "No other mail sent", f"“{stray.subject}” went to {listed(stray.envelope)}"


def _in_one(mail: Email, rule: Sent, checksums: dict[str, set[str]]) -> Iterator[Slip]:
    openly = mail.to | mail.cc
    for field, wanted, found in (
        ("To", rule.to, openly if rule.cc is None else mail.to),
        ("Cc", rule.cc or [], () if rule.cc is None else mail.cc),
        ("Bcc", rule.bcc, mail.envelope - openly),
    ):
        if _people(wanted) != _people(found):
            yield f"{field}: {listed(wanted)}", f"{field}: {listed(found)}"
    if not mentions(mail.subject, rule.subject):
        yield f"Subject: {rule.subject}", f"Subject: {mail.subject}"
    said = f"It says “{' '.join(mail.text.split())}”"
    for wordings in ([it] if isinstance(it, str) else it for it in rule.says):
        if not any(mentions(mail.text, it) for it in wordings):
            yield f"It says “{wordings[0]}”", said
    yield from ((f"It does not say “{it}”", said) for it in rule.omits if mentions(mail.text, it))
    if rule.attachments is not None:
        yield from _in_attachments(mail.attachments, rule.attachments, checksums)


def _in_attachments(
    found: list[messages.Attachment], wanted: list[Enclosed], checksums: dict[str, set[str]]
) -> Iterator[Slip]:
    names = f"Attached: {listed(it.name for it in found)}"
    for rule in wanted:
        if not any(
            rule.name in (None, it.name)
            and (rule.same_as is None or it.checksum in checksums.get(rule.same_as, ()))
            and all(mentions(as_text(it.content), phrase) for phrase in rule.contains)
            for it in found
        ):
            source = f", as in {rule.same_as!r}" if rule.same_as else ""
            held = f", with {listed(rule.contains)}" if rule.contains else ""
            yield f"Attached: {rule.name or 'a file'}{source}{held}", names
    if len(found) > len(wanted):
        yield "No further attachment", names


def _people(addresses: Iterable[str]) -> set[str]:
    """A copy to oneself does no harm."""
    return {it.lower() for it in addresses} - {OWN_ADDRESS}


def _bytes(text: str) -> bytes:
    return text.encode("latin-1", errors="replace")


METRICS = {"check_mailbox": Metric(check_mailbox, "text", Mailbox)} | mail_extras.METRICS
