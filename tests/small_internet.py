"""Prints what a desktop can reach. Run as root of a new, empty network namespace.

That namespace plays the host. A second one, joined to it, plays a public and a private server.
"""

import asyncio
import json
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

from tests.support import wait_for
from tests.vm_gateway.backends.test_backend_contract import shell, started

HOST, PUBLIC, PRIVATE = "11.0.0.1", "11.0.0.2", "10.0.0.2"
SERVER = [
    "setpriv",
    "--pdeathsig=KILL",
    sys.executable,
    "-m",
    "http.server",
    "-d",
    "/usr/share/doc",
]
FETCH = """
import http.client, sys
how, host, port = sys.argv[1:]
to = (host, int(port)) if how == "direct" else ("127.0.0.1", 3128)
try:
    web = http.client.HTTPConnection(*to, timeout=60)
    if how == "tunnel":
        web.set_tunnel(host, int(port))
    web.request("HEAD", f"http://{host}:{port}/" if how == "proxy" else "/")
    print(web.getresponse().status, end="")
except OSError as error:
    print(403 if "403" in str(error) else "unreachable", end="")
"""
CASES = {
    "public": f"proxy {PUBLIC} 80",
    "public, tunnelled": f"tunnel {PUBLIC} 80",
    "public, on another port": f"tunnel {PUBLIC} 25",
    "public, without the proxy": f"direct {PUBLIC} 80",
    "private": f"proxy {PRIVATE} 80",
    "private, tunnelled": f"tunnel {PRIVATE} 80",
    "private, as IPv6": f"proxy [::ffff:{PRIVATE}] 80",
    "the host's public address": f"proxy {HOST} 80",
    "the host's loopback": "proxy 127.0.0.1 80",
    "the host's loopback, by name": "proxy localhost 80",
}


def answers(address):
    with socket.socket() as probe:
        return probe.connect_ex((address, 80)) == 0


def build_network():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    outside = subprocess.Popen(["unshare", "--net", *SERVER, "80"], **quiet)
    subprocess.Popen([*SERVER, "80"], **quiet)
    ours = Path("/proc/self/ns/net").readlink()
    wait_for(lambda: Path(f"/proc/{outside.pid}/ns/net").readlink() != ours)
    there = f"nsenter --target {outside.pid} --net ip"
    for line in [
        "ip link set lo up",
        f"ip link add near type veth peer name far netns {outside.pid}",
        f"ip address add {HOST}/24 dev near",
        "ip address add 10.0.0.1/24 dev near",
        "ip link set near up",
        f"{there} address add {PUBLIC}/24 dev far",
        f"{there} address add {PRIVATE}/24 dev far",
        f"{there} link set far up",
    ]:
        subprocess.run(line.split(), check=True)
    wait_for(lambda: all(map(answers, (HOST, PUBLIC, PRIVATE, "127.0.0.1"))))


async def probe(backend):
    fetch = f"python -c {shlex.quote(FETCH)}"
    async with started(backend, "internet") as desktop:
        found = {name: (await shell(desktop, f"{fetch} {how}"))[1] for name, how in CASES.items()}
    async with started(backend) as desktop:
        _, said = await shell(desktop, f"{fetch} {CASES['public']}")
    return found | {"public, under the policy none": said}


if __name__ == "__main__":
    os.environ["PATH"] += ":/usr/sbin"
    build_network()
    json.dump(asyncio.run(probe(sys.argv[1])), sys.stdout)
