"""Metrics for sound, video and playlists. See docs/checks/media.md."""

import math
import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import unquote

from pydantic import Field

from humangap.protocol.validation import Strict
from scoring.formats.actor_files import Unreadable, as_text, parse_xml
from scoring.metrics.base import Mismatch, Verdict, equal

if TYPE_CHECKING:
    from scoring.formats.clips import Clip

Colour = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]
Span = tuple[float, float]

MAX_TONE_ERROR = 0.02
MAX_COLOUR_ERROR = 40
MAX_PLAYLIST_BYTES = 2**20
XSPF = "{http://xspf.org/ns/0/}"


class Media(Strict, frozen=True, coerce_numbers_to_str=True):
    format: Literal["MP3", "MP4", "Matroska", "Ogg", "FLAC", "WAV", "AVI", "MPEG-TS"] | None = None
    seconds: Span
    tone: float | None = None
    scenes: dict[Colour, Span] = {}
    tags: dict[str, str] = {}


class Playlist(Strict, frozen=True):
    folder: str
    entries: list[str]


def check_media(file: bytes, rules: Media) -> Verdict:
    from scoring.formats import clips  # noqa: PLC0415 (slow to import)

    clip = clips.read(file)
    if mismatches := list(_mismatches(clip, rules)):
        return Verdict(0.0, *map(list, zip(*mismatches, strict=True)))
    return Verdict(1.0, _span(rules.seconds), f"{clip.seconds:.1f} s")


def _mismatches(clip: "Clip", rules: Media) -> Iterator[Mismatch]:
    if rules.format not in (None, clip.format):
        yield f"Format: {rules.format}", f"Format: {clip.format}"
    if not rules.seconds[0] <= clip.seconds <= rules.seconds[1]:
        yield f"Length: {_span(rules.seconds)}", f"Length: {clip.seconds:.1f} s"
    if rules.tone and not math.isclose(clip.tone or 0, rules.tone, rel_tol=MAX_TONE_ERROR):
        yield f"Sound: {rules.tone:g} Hz", f"Sound: {clip.tone:.0f} Hz" if clip.tone else "No sound"
    for colour, span in rules.scenes.items():
        wanted = tuple(bytes.fromhex(colour[1:]))
        seconds = sum(it for it, seen in clip.frames if math.dist(seen, wanted) <= MAX_COLOUR_ERROR)
        if not span[0] <= round(seconds, 1) <= span[1]:
            yield f"Scene in {colour}: {_span(span)}", f"Scene in {colour}: {seconds:.1f} s"
    for name, value in rules.tags.items():
        if (found := clip.tags.get(name, "")).casefold().split() != value.casefold().split():
            yield f"{name}: {value}", f"{name}: {found}"


def _span(span: Span) -> str:
    return f"{span[0]:g} to {span[1]:g} s"


def check_playlist(file: bytes, rules: Playlist) -> Verdict:
    def plain(location: str) -> str:
        path = unquote(location.strip()).removeprefix("file://")
        absolute = posixpath.normpath(posixpath.join(rules.folder, path))
        return absolute.removeprefix(f"{rules.folder}/")

    if len(file) > MAX_PLAYLIST_BYTES:
        raise Unreadable("it is too large for a playlist")
    if (text := as_text(file)).lstrip().startswith("<"):
        tracks = parse_xml(file).iterfind(f"{XSPF}trackList/{XSPF}track")
        locations = [track.findtext(f"{XSPF}location", "") for track in tracks]
    else:
        locations = [line for line in text.splitlines() if line.strip() and line[0] != "#"]
    return equal(rules.entries, [*map(plain, locations)])
