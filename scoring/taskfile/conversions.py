"""Converts a task's text assets to an app's own format, when they are copied to a desktop."""

from collections.abc import Callable
from functools import partial

from scoring.formats import drawings, opendocument, xcf

# By the suffixes of source and target. Equal input must give equal bytes.
CONVERSIONS: dict[tuple[str, str], Callable[[bytes], bytes]] = {
    (flat, packed): partial(opendocument.pack, suffix=flat)
    for flat, packed in opendocument.FLAT_SUFFIXES.items()
}
CONVERSIONS |= {
    (".drawing", ".png"): partial(drawings.export, form="PNG"),
    (".drawing", ".jpg"): partial(drawings.export, form="JPEG"),
    (".drawing", ".xcf"): xcf.export,
}
