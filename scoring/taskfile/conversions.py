"""Files that a task keeps as text, and that a desktop gets in an app's own format."""

from collections.abc import Callable
from functools import partial

from scoring.formats import drawings, opendocument, xcf

# By the suffixes of the task's file and of the desktop's. Equal input must give equal bytes.
CONVERSIONS: dict[tuple[str, str], Callable[[bytes], bytes]] = {
    (flat, packed): partial(opendocument.pack, suffix=flat)
    for flat, packed in opendocument.FLAT_SUFFIXES.items()
}
CONVERSIONS |= {
    (".drawing", ".png"): partial(drawings.export, form="PNG"),
    (".drawing", ".jpg"): partial(drawings.export, form="JPEG"),
    (".drawing", ".xcf"): xcf.export,
}
