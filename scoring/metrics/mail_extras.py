"""Metrics for Thunderbird's filters, address book and calendar. See docs/checks/mail.md."""

import re
from collections.abc import Iterator

from pydantic import BaseModel, NaiveDatetime

from humangap.protocol.validation import Strict
from scoring.formats.actor_files import parse_json
from scoring.formats.thunderbird import cards, filters, messages
from scoring.formats.thunderbird.cards import Card, first
from scoring.metrics.base import Mismatch, Verdict, verdict_of
from scoring.metrics.mail import UNREADABLE_PROFILE, listed, mentions

# Only the last digits are compared, so that the country code is optional.
PHONE_DIGITS = 9


class Filtering(Strict, frozen=True):
    arriving: str
    moved: dict[str, str]


class Contact(Strict, frozen=True):
    name: str
    address: str
    phone: str | None = None


class Contacts(Strict, frozen=True):
    before: str = ""
    added: list[Contact] = []
    lists: dict[str, list[str]] = {}


class MailingList(BaseModel):
    name: str
    members: list[str]


class AddressBooks(BaseModel):
    cards: dict[str, str]
    lists: list[MailingList]


class Event(Strict, frozen=True, coerce_numbers_to_str=True):
    title: str
    start: NaiveDatetime
    end: NaiveDatetime
    location: str = ""


class Events(Strict, frozen=True):
    events: list[Event]


def check_mail_filters(found: str, rules: Filtering) -> Verdict:
    active, mismatches = list(filters.active(found)), []
    for message in messages.in_mbox(rules.arriving.encode()):
        wanted, folder = rules.moved.get(message.id, "Inbox"), filters.destination(active, message)
        if folder != wanted:
            mail = f"“{message.subject}” from {message.sender[1]}"
            mismatches.append((f"{mail} would go to {wanted}", f"It would go to {folder}"))
    if mismatches and not active:
        mismatches = [("A filter for new mail", "None is switched on")]
    return verdict_of(mismatches, "New mail would go where it should")


def check_contacts(found: str, rules: Contacts) -> Verdict:
    books = parse_json(AddressBooks, found, UNREADABLE_PROFILE)
    known = {uid: it for uid, text in books.cards.items() for it in cards.read(text, "VCARD")}
    mismatches: list[Mismatch] = []
    for old in cards.read(rules.before, "VCARD"):
        if not any(all(it.get(name) == old[name] for name in old) for it in known.values()):
            mismatches.append((f"{first(old, 'FN')} as before", "That contact is changed or gone"))
    for contact in rules.added:
        candidates = [it for it in known.values() if contact.address.lower() in _addresses(it)]
        per_card = sorted((list(_compare_contact(it, contact)) for it in candidates), key=len)
        mismatches += (
            per_card[0] if per_card else [(f"A contact with {contact.address}", "There is none")]
        )
    for name, addresses in rules.lists.items():
        named = [it for it in books.lists if mentions(it.name, name)]
        members = {first(known.get(uid, {}), "EMAIL").lower() for it in named for uid in it.members}
        if members != {it.lower() for it in addresses}:
            there = f"It has {listed(members)}" if named else "There is no such list"
            mismatches.append((f"The list {name} has {listed(addresses)}", there))
    return verdict_of(mismatches, "The contacts as asked, and the rest unchanged")


def check_events(found: str, rules: Events) -> Verdict:
    left = cards.read(found, "VEVENT")
    mismatches: list[Mismatch] = []
    for event in rules.events:
        if candidates := [it for it in left if mentions(first(it, "SUMMARY"), event.title)]:
            best = min(candidates, key=lambda it: len(list(_compare_event(it, event))))
            left.remove(best)
            mismatches += _compare_event(best, event)
        else:
            mismatches.append((f"The event “{event.title}”", "There is none"))
    mismatches += [("No other event", f"“{first(it, 'SUMMARY')}”") for it in left]
    return verdict_of(mismatches, "The events as asked")


def _compare_contact(card: Card, contact: Contact) -> Iterator[Mismatch]:
    names = " ".join([first(card, "FN"), first(card, "N")])
    if not all(mentions(names, word) for word in contact.name.split()):
        yield f"Name: {contact.name}", f"Name: {first(card, 'FN')}"
    phones = card.get("TEL", [])
    if contact.phone and _digits(contact.phone) not in map(_digits, phones):
        yield f"Phone: {contact.phone}", f"Phone: {listed(phones)}"


def _compare_event(card: Card, event: Event) -> Iterator[Mismatch]:
    for label, name, wanted in (("Start", "DTSTART", event.start), ("End", "DTEND", event.end)):
        time = re.sub(r"^(....)(..)(..)T(..)(..)..Z?$", r"\1-\2-\3 \4:\5", first(card, name))
        if time != f"{wanted:%Y-%m-%d %H:%M}":
            yield f"{label}: {wanted:%Y-%m-%d %H:%M}", f"{label}: {time}"
    if not mentions(first(card, "LOCATION"), event.location):
        yield f"Location: {event.location}", f"Location: {first(card, 'LOCATION')}"
    if "RRULE" in card:
        yield "It happens once", "It repeats"


def _addresses(card: Card) -> set[str]:
    return {it.lower() for it in card.get("EMAIL", [])}


def _digits(phone: str) -> str:
    return re.sub(r"\D", "", phone)[-PHONE_DIGITS:]
