import functools
import http.server
import threading
import uuid

import pytest

from humangap.common.errors import Refusal
from scoring.evaluation import guests
from scoring.tasks import downloads, loader, requirements
from tests.support import definition, osworld_task, step
from vm_gateway.images import image_store

EVALUATOR = definition()["evaluator"]


def lacking(task):
    return guests.unmet_requirements(task, task.instance(0), image_store.current(), "sandbox")


def test_a_related_app_is_needed_where_an_image_lacks_it(make_task):
    task = make_task(related_apps=["VSCode"])
    bare = image_store.current().model_copy(update={"programs": ["sh"]})
    assert guests.unmet_requirements(task, task.instance(0), bare, "sandbox") == [
        "the program code"
    ]


def running(line):
    return {"config": [step("execute", command=line, shell=True)]}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"evaluator": EVALUATOR | {"func": "novel"}}, ["the metric 'novel' (not in humangap)"]),
        (
            {"evaluator": EVALUATOR | {"result": {"type": "novel"}}},
            ["the getter 'novel' (not in humangap)"],
        ),
        (
            {"config": [step("launc")]},
            ["the step 'launc' (not in humangap; did you mean 'launch'?)"],
        ),
        (running("A=1 no-such-app --flag"), ["the program no-such-app"]),
        (running("A='b c'; ls && (true || no-such-app '.')"), ["the program no-such-app"]),
        (running("if ls; then echo 'a; b' \"c | d\" \\; e; fi"), []),
        (running("echo {CLIENT_PASSWORD} | sudo -S mkdir ~/a /home/user/b"), []),
        (running("echo {CLIENT_PASSWORD} | sudo -S mkdir /opt/a"), [requirements.ROOT]),
        (running("sudo useradd guest"), [requirements.ROOT]),
        (
            running("sudo -S apt-get install -y jq && jq ."),
            [requirements.ROOT, requirements.INTERNET],
        ),
        ({"related_apps": ["VSCode"]}, []),
        ({"humangap": {"root": "actor"}}, [requirements.ROOT]),
        ({"proxy": True}, [requirements.INTERNET]),
        ({"proxy": True, "humangap": {"network": "internet"}}, []),
    ],
)
def test_a_task_says_what_it_lacks(make_task, changes, expected):
    assert lacking(make_task(**changes)) == expected


@pytest.mark.parametrize("prefix", ["e0df059f", "9195653c", "2cd43775", "b3d4a89c"])
def test_osworld_tasks_that_need_nothing(prefix):
    assert lacking(loader.load(osworld_task(prefix))) == []


@pytest.fixture
def file_server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "ours")
    (tmp_path / "in.txt").write_text("served")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def downloading(make_task, url):
    return make_task(config=[step("download", files=[{"url": url, "path": "/home/user/a.txt"}])])


def test_a_download_is_fetched_once(make_task, file_server, tmp_path):
    url = f"{file_server}/in.txt"
    task = downloading(make_task, url)
    assert lacking(task) == ["the file in.txt (a download)"]
    assert downloads.with_fetched(task).files == {url: b"served"}
    (tmp_path / "in.txt").unlink()
    assert lacking(downloads.with_cached(task, None)) == []


def test_osworlds_cache_stands_in_for_a_download(make_task, file_server, tmp_path):
    url = f"{file_server}/absent.txt"
    task = downloading(make_task, url)
    with pytest.raises(Refusal, match=r"404.*--cache"):
        downloads.with_fetched(task)
    (tmp_path / "note").mkdir()
    (tmp_path / "note" / f"{uuid.uuid5(uuid.NAMESPACE_URL, url)}_a.txt").write_text("cached")
    assert downloads.with_cached(task, tmp_path).files == {url: b"cached"}


def test_a_download_cannot_read_the_hosts_files(make_task, file_server, tmp_path):
    with pytest.raises(Refusal, match="only http and https"):
        downloads.with_fetched(downloading(make_task, (tmp_path / "in.txt").as_uri()))
