"""What fuzzing found, and its like. Each is now refused."""

import json

import pytest

from humangap.agents.api import keys
from humangap.agents.api.routes import api
from humangap.protocol import bodies
from tests.fuzz import bundles
from tests.fuzz.targets import TARGETS, written
from tests.support import definition, step


def uploading(name):
    upload = step("upload_file", files=[{"local_path": name, "path": "a"}])
    task = definition(config=[upload], humangap={"parameters": {"n": 0}})
    return bundles.join({"task.json": json.dumps(task).encode()})


FOUND = [
    ("results", b"\n" + written("results.txt")[1].replace(b"2025-01-30", b"0001-01-01")),
    ("results-zip", bundles.zipped({"?": b""}).replace(b"?", b"\0")),
    ("tasks", uploading("a" * 300)),
    ("tasks", uploading("{{ '%c' % n }}")),
    ("tasks", uploading("{{ 1e999 }}")),
    ("drawings", b"canvas red 9 9\noval red 0 0 9 1e30"),
    ("drawings", b"canvas red 9 9\nfade red red 0 0 99999 99999"),
    ("drawings", b"canvas red 9 9\ntext red 0 0 1e9 a"),
    ("drawings", b"canvas red 9 9\nline red inf 0 0 1 1"),
    ("drawings", b"canvas red 0 9"),
]


@pytest.mark.parametrize(("name", "data"), FOUND, ids=[name for name, _ in FOUND])
def test_it_is_refused(name, data):
    assert not TARGETS[name].run(data)


@pytest.mark.parametrize("body", [b"\0", b"[" * 100_000, b'{"task": "\\ud800"}', b"[]"], ids=len)
def test_the_apis_schema_names_the_answer_to_a_malformed_body(client, admin_user, body):
    headers = {"Authorization": f"Bearer {keys.create('a', admin_user, may_run_code=False)[1]}"}
    answer = client.post("/api/v1/attempts", body, "application/json", headers=headers)
    named = api.get_openapi_schema()["paths"]["/api/v1/attempts"]["post"]["responses"]
    assert answer.status_code in named.keys() & {400, 422}


@pytest.mark.parametrize(
    "wrong", [{"number": True}, {"observe": 0}, {"actions": [{"kind": "click", "x": "1"}]}]
)
def test_the_api_takes_no_value_of_another_type(wrong):
    right = {"number": 1.0, "cost": 1, "actions": [{"kind": "hotkey", "keys": ["a"]}]}
    assert bodies.Step.model_validate(right).number == 1
    with pytest.raises(ValueError, match="should be"):
        bodies.Step.model_validate(right | wrong)


def test_the_apis_schema_names_the_text_in_which_a_guard_answers(client):
    answer = client.get("/api/v1/tasks?a=%00")
    named = api.get_openapi_schema()["paths"]["/api/v1/tasks"]["get"]["responses"]
    assert answer["Content-Type"].startswith("text/")
    assert named[answer.status_code]["content"].keys() == {"application/json", "text/*"}
