"""Servers that tests start for themselves, on the loopback address."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

PASSWORD = "only for tests"
IN_URL = PASSWORD.replace(" ", "%20")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, url, command, probe, stop_signal=signal.SIGKILL):
        self.url, self.command, self.probe, self.stop_signal = url, command, probe, stop_signal

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": "/"}
        self.process = subprocess.Popen(self.command, **quiet)
        deadline = time.monotonic() + 60
        while subprocess.run(self.probe, check=False, **quiet).returncode:
            assert self.process.poll() is None and time.monotonic() < deadline, self.command
            time.sleep(0.05)

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(self.stop_signal)
        self.process.wait()


@contextlib.contextmanager
def postgresql():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    run, port = ["setpriv", "--pdeathsig=QUIT"], str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "nobody")
            run += ["--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        Path(folder, "password").write_text(PASSWORD)
        options = ["--no-sync", "--auth=scram-sha-256", f"--pwfile={folder}/password"]
        options += ["--username=humangap", "--encoding=UTF8", "--no-locale", f"{folder}/data"]
        subprocess.run(
            [*run, programs / "initdb", *options], check=True, capture_output=True, cwd="/"
        )
        options = ["-D", f"{folder}/data", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F"]
        url = f"postgresql://humangap:{IN_URL}@127.0.0.1:{port}/postgres"
        probe = [programs / "pg_isready", "-h", "127.0.0.1", "-p", port]
        with Server(url, [*run, programs / "postgres", *options], probe, signal.SIGINT) as server:
            yield server


def redis():
    port = str(free_port())
    command = ["setpriv", "--pdeathsig=KILL", "redis-server", "--bind", "127.0.0.1", "--port", port]
    command += ["--requirepass", PASSWORD, "--save", ""]
    url = f"redis://:{IN_URL}@127.0.0.1:{port}/0"
    return Server(url, command, ["redis-cli", "-p", port, "ping"])


@contextlib.contextmanager
def s3():
    """moto stands in for S3. Gives the variables that lead to it."""
    import boto3  # noqa: PLC0415
    from moto.server import ThreadedMotoServer  # noqa: PLC0415

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    boto3.client("s3", "us-east-1", endpoint_url=url, **keys).create_bucket(Bucket="lab")
    variables = {name.upper(): value for name, value in keys.items()}
    yield variables | {"AWS_ENDPOINT_URL": url, "HUMANGAP_STORAGE": "s3://lab/humangap"}
    server.stop()
