"""Probes for folders, windows and apps. A probe for a file returns the path to read it from."""

import base64
import collections
import posixpath
import re
import subprocess
import tempfile
import time
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

VIDEO_TYPES = "3gpp avi divx dv flv mp2t mp4 mpeg ogg quicktime webm x-matroska x-ms-wmv x-msvideo"
VLC_STATUS, VLC_LOGIN = "http://127.0.0.1:8080/requests/status.xml", b":password"
EXTENSION_SECONDS = 10


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def _temporary_file(content: bytes) -> str:
    with tempfile.NamedTemporaryFile(delete=False) as file:
        file.write(content)
    return file.name


def list_directory(path: str) -> dict[str, Any]:
    folder = Path(path).expanduser()
    children = [
        list_directory(str(it))
        if it.is_dir() and not it.is_symlink()
        else {"type": "file", "name": it.name}
        for it in sorted(folder.iterdir())
    ]
    return {"type": "directory", "name": folder.name, "children": children}


def shortcuts_on_desktop() -> dict[str, str]:
    shortcuts = (Path.home() / "Desktop").glob("*.desktop")
    return {it.name: it.read_text(errors="replace") for it in shortcuts}


def default_video_player() -> str:
    apps = [_output("xdg-mime", "query", "default", f"video/{it}") for it in VIDEO_TYPES.split()]
    return next(iter(collections.Counter(filter(None, apps)).most_common(1)), ("unknown",))[0]


def open_videos_in_the_browser() -> None:
    types = (f"video/{it}" for it in VIDEO_TYPES.split())
    subprocess.run(["xdg-mime", "default", "chromium.desktop", *types], check=True)


def vm_screen_size() -> dict[str, int]:
    width, height = map(int, _output("xdotool", "getdisplaygeometry").split())
    return {"width": width, "height": height}


def vm_window_size(app_class_name: str) -> dict[str, int]:
    for row in map(str.split, _output("wmctrl", "-lGx").splitlines()):
        if app_class_name.lower() in row[6].lower().split("."):
            return {"width": int(row[4]), "height": int(row[5])}
    raise LookupError(f"no window of {app_class_name} is open")


def vm_wallpaper() -> str:
    settings = _output("xfconf-query", "--channel", "xfce4-desktop", "--list", "--verbose")
    pictures: list[str] = re.findall(r"workspace0/last-image\s+(/.*)", settings)
    if not pictures:
        raise LookupError("the desktop has no wallpaper")
    return pictures[0]


def vlc_playing_info() -> str:
    login = {"Authorization": f"Basic {base64.b64encode(VLC_LOGIN).decode()}"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(VLC_STATUS, headers=login), timeout=10) as status:
        return _temporary_file(status.read())


def vscode_config(vscode_extension_command: str, path: str) -> str:
    """A command of OSWorld's own extension writes the file."""
    keys = ["key", "ctrl+shift+p", "sleep", "1", "type", f"{vscode_extension_command}\n"]
    _output("xdotool", *keys)
    deadline = time.monotonic() + EXTENSION_SECONDS
    while not (Path(path).exists() and Path(path).stat().st_size) and time.monotonic() < deadline:
        time.sleep(0.1)
    return path


def audio_in_slide(ppt_file_path: str, slide_index: int) -> str:
    with zipfile.ZipFile(ppt_file_path) as deck:
        links = [it for it in _links(deck, slide_index) if "audio" in it["Type"]]
        return _linked(deck, links, "sound")


def background_image_in_slide(ppt_file_path: str, slide_index: int) -> str:
    with zipfile.ZipFile(ppt_file_path) as deck:
        slide = _xml(deck, f"ppt/slides/slide{int(slide_index) + 1}.xml")
        ids = [id for it in slide.iterfind(".//{*}bgPr//{*}blip") for id in it.attrib.values()]
        links = [it for it in _links(deck, slide_index) if it["Id"] in ids]
        return _linked(deck, links, "picture as its background")


def _xml(deck: zipfile.ZipFile, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(deck.read(name))  # noqa: S314  # it can harm only this desktop


def _links(deck: zipfile.ZipFile, index: int) -> list[dict[str, str]]:
    return [it.attrib for it in _xml(deck, f"ppt/slides/_rels/slide{int(index) + 1}.xml.rels")]


def _linked(deck: zipfile.ZipFile, links: list[dict[str, str]], what: str) -> str:
    if not links:
        raise LookupError(f"the slide has no {what}")
    if (target := links[0]["Target"]).startswith("file://"):
        return urllib.parse.unquote(target.removeprefix("file://"))
    return _temporary_file(deck.read(posixpath.normpath(f"ppt/slides/{target}")))
