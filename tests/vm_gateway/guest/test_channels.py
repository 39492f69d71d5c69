import asyncio
import ipaddress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vm_gateway.backends import egress_proxy
from vm_gateway.guest import channels
from vm_gateway.guest.channels import Link, stream_pair


async def linked():
    """A link whose other end hands each opened stream to the returned queue."""
    opened = asyncio.Queue()

    async def connect():
        ours, theirs = await stream_pair()
        opened.put_nowait(ours)
        return theirs

    near, far = await stream_pair()
    links = Link(near, {}, 0), Link(far, {"service": connect}, 2**63)
    return links[0], opened, [asyncio.create_task(link.run()) for link in links]


@settings(max_examples=20)
@given(st.lists(st.tuples(st.binary(max_size=40), st.integers(0, 50_000)), min_size=1, max_size=4))
def test_each_stream_arrives_whole_while_another_is_stalled(parts):
    async def test():
        link, opened, _running = await linked()
        _, stalled = await link.open("service")
        stalled.write(bytes(4 * channels.WINDOW_BYTES))
        _never_read = await opened.get()
        for data in (part * count for part, count in parts):
            _, writer = await link.open("service")
            writer.write(data)
            writer.close()
            reader, _kept = await opened.get()
            assert await asyncio.wait_for(reader.read(), 30) == data
        reader, _kept = await link.open("unknown")
        assert await reader.read() == b""

    asyncio.run(test())


def test_a_guest_that_breaks_the_rules_loses_its_link():
    async def test():
        near, far = await stream_pair()
        far[1].write(channels.HEADER.pack(channels.DATA, 1, 2**31))
        await asyncio.wait_for(Link(near, {}, 0).run(), 30)
        assert await far[0].read() == b""

    asyncio.run(test())


@pytest.mark.parametrize(
    "address",
    [
        "0.0.0.0",
        "169.254.0.1",
        "100.64.0.1",
        "224.0.0.1",
        "fd00::1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "11.0.0.9",
    ],
)
def test_addresses_that_are_not_the_internet(address, monkeypatch):
    """They are only classified. Nothing connects to them."""
    monkeypatch.setenv("HUMANGAP_BLOCKED_NETWORKS", "11.0.0.0/24")
    assert not egress_proxy.is_on_the_internet(ipaddress.ip_address(address))
