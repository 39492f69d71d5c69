import io
from functools import cache

import av
import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from PIL import Image

from scoring.formats import clips
from scoring.formats.actor_files import Unreadable
from scoring.metrics import METRICS

RED, BLUE = "#b03030", "#2050b0"
RATE = 16_000


def check(metric, found, **rules):
    return METRICS[metric].compare(found, METRICS[metric].expects(**rules))


@cache
def song(form="mp3", codec="libmp3lame", tone=440, seconds=2, artist="Ada Ames"):
    file = io.BytesIO()
    wave = 9000 * np.sin(np.arange(RATE * seconds) * 2 * np.pi * tone / RATE)
    with av.open(file, "w", form) as container:
        container.metadata["artist"] = artist
        stream = container.add_stream(codec, RATE, layout="stereo")
        frame = av.AudioFrame.from_ndarray(wave.astype(np.int16)[None], layout="mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode())
    return file.getvalue()


@cache
def film(*colours, form="mp4"):
    """Each colour lasts a second."""
    file = io.BytesIO()
    with av.open(file, "w", form) as container:
        stream = container.add_stream("libx264", 5, width=64, height=48)
        for colour in np.repeat(colours, 5):
            frame = av.VideoFrame.from_image(Image.new("RGB", (64, 48), colour))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


@pytest.mark.parametrize(
    ("form", "codec"), [("mp3", "libmp3lame"), ("ogg", "libopus"), ("flac", "flac"), ("mp4", "aac")]
)
def test_sound_and_tags_are_read_from_any_format(form, codec):
    rules = {"seconds": (1.8, 2.3), "tone": 440, "tags": {"artist": "ada  ames", "album": ""}}
    assert check("check_media", song(form, codec), **rules).score == 1


@pytest.mark.parametrize(
    ("slip", "found"),
    [
        ({"form": "flac", "codec": "flac"}, "Format: FLAC"),
        ({"tone": 500}, "Sound: 500 Hz"),
        ({"seconds": 1}, "Length: 1.0 s"),
        ({"artist": "Bo"}, "artist: Bo"),
    ],
)
def test_the_verdict_names_the_slip(slip, found):
    rules = {"format": "MP3", "seconds": (1.8, 2.3), "tone": 440, "tags": {"artist": "Ada Ames"}}
    verdict = check("check_media", song(**slip), **rules)
    assert (verdict.score, verdict.found) == (0, [found])


@pytest.mark.parametrize(
    ("colours", "score"),
    [([RED, RED], 1), ([RED, RED, BLUE], 1), ([RED, BLUE], 0), ([BLUE, RED, RED, BLUE], 0)],
)
def test_a_cut_holds_its_scene_and_little_else(colours, score):
    scenes = {RED: (2, 3), BLUE: (0, 1)}
    assert check("check_media", film(*colours), seconds=(0, 9), scenes=scenes).score == score


def test_a_file_that_names_another_is_not_followed(tmp_path):
    (other := tmp_path / "other.mp3").write_bytes(song())
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{other}\n#EXT-X-ENDLIST\n"
    for text in ("", f"ffconcat version 1.0\nfile {other}\n", playlist):
        with pytest.raises(Unreadable):
            clips.read(text.encode())


@pytest.mark.parametrize("limit", ["MAX_PACKETS", "MAX_PIXELS", "MAX_SAMPLES"])
def test_a_long_file_is_not_read_to_its_end(monkeypatch, limit):
    monkeypatch.setattr(clips, limit, 3)
    with pytest.raises(Unreadable, match="too long"):
        clips.read(song() if limit == "MAX_SAMPLES" else film(RED))


@seed(0)
@settings(max_examples=30, deadline=None, database=None)
@given(st.booleans(), st.integers(0, 2000), st.binary(min_size=1, max_size=4))
def test_damage_raises_nothing_else(is_film, place, damage):
    file = film(RED) if is_film else song()
    damaged = file[:place] + damage + file[place + len(damage) :]
    try:
        verdict = check("check_media", damaged, seconds=(50, 60), scenes={RED: (1, 2)})
    except Unreadable:
        return
    assert verdict.score == 0


def xspf(*locations):
    tracks = "".join(f"<track><location>{it}</location></track>" for it in locations)
    return f'<playlist xmlns="http://xspf.org/ns/0/"><trackList>{tracks}</trackList></playlist>'


@pytest.mark.parametrize(
    ("playlist", "score"),
    [
        (xspf("file:///music/Low%20Tide.mp3", "old/b.mp3"), 1),
        ("#EXTM3U\r\n#EXTINF:3,Low Tide\r\n./Low Tide.mp3\r\n\r\n/music/old/b.mp3\r\n", 1),
        (xspf("old/b.mp3", "Low Tide.mp3"), 0),
        (xspf("Low Tide.mp3", "b.mp3"), 0),
        ("\0", 0),
    ],
)
def test_a_playlist_has_its_files_in_order(playlist, score):
    rules = {"folder": "/music", "entries": ["Low Tide.mp3", "old/b.mp3"]}
    assert check("check_playlist", playlist.encode(), **rules).score == score


@pytest.mark.parametrize(
    ("vlcrc", "score"),
    [
        ("path=/a/\n#format=png\n", 1),
        ("path=/a\nformat=jpg\n#format=png\n", 0),
        ("path=/b\nformat=png\n", 0),
        ("", 0),
    ],
)
def test_vlc_settings_may_be_defaults(vlcrc, score):
    expected = {"path": ["/a", "/a/"], "format": "png"}
    assert check("check_vlc_settings", vlcrc, expected=expected).score == score
