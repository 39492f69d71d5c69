import asyncio
import contextlib
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vm_gateway import wire
from vm_gateway.rfb import codec

coordinate = st.integers(0, 2**16 - 1)
inputs = st.one_of(
    st.builds(codec.KeyInput, st.integers(0, 2**32 - 1), st.booleans()),
    st.builds(codec.PointerInput, coordinate, coordinate, st.integers(0, 255)),
    st.builds(codec.ClipboardInput, st.text(st.characters(max_codepoint=255))),
)


def read_all(data, read=codec.read_message):
    async def run():
        reader, messages = asyncio.StreamReader(), []
        reader.feed_data(data)
        reader.feed_eof()
        with contextlib.suppress(EOFError):
            while True:
                messages.append(await read(reader))
        return messages

    return asyncio.run(run())


@given(st.lists(inputs))
def test_input_is_read_as_it_was_written(messages):
    assert read_all(b"".join(message.encode() for message in messages)) == messages


@given(st.lists(st.sampled_from([0, 0, 1, 2, 3, 4, 5, 6, 150, 248, 251, 255])).map(bytes))
def test_no_input_can_hide_in_what_is_passed_on(data):
    with contextlib.suppress(codec.ProtocolError):
        passed = [each for each in read_all(data) if isinstance(each, bytes) and each]
        assert read_all(b"".join(passed)) == passed


def test_encodings_that_would_bypass_the_log_are_stripped():
    asked = codec.set_encodings(
        [7, codec.QEMU_KEYS, -239, codec.EXTENDED_CLIPBOARD, codec.EXTENDED_BUTTONS]
    )
    assert read_all(asked) == [codec.set_encodings([7, -239])]


@pytest.mark.parametrize(
    "data", [b"\xfa", b"\xff", struct.pack(">BxxxI", 6, 2**31), struct.pack(">BxH", 2, 9999)]
)
def test_unknown_and_oversized_messages_are_refused(data):
    with pytest.raises(codec.ProtocolError):
        read_all(data)


@given(st.lists(st.tuples(st.dictionaries(st.text(), st.integers()), st.binary())))
def test_frames_are_read_as_they_were_written(frames):
    assert read_all(b"".join(wire.pack(*frame) for frame in frames), wire.receive) == frames


@pytest.mark.parametrize("message", [b"[]", b"{", b"[" * 100_000, b" " * (2**22 + 1)], ids=len)
def test_a_guests_malformed_frame_is_refused(message):
    with pytest.raises(ValueError):
        read_all(wire.LENGTHS.pack(len(message), 0) + message, wire.receive)
