import json

import pytest

from humangap.common.errors import Refusal
from scoring.evaluation import guests
from scoring.tasks import loader
from sessions.catalog import cards, offered_tasks
from sessions.grading import regrading
from sessions.lifecycle import transitions, worker
from sessions.models import Kind, TaskVersion
from tests.humangap.management.test_regrade import collect
from tests.support import NOTE, definition, judge, rule

pytestmark = pytest.mark.django_db

WORDS = """\
from humangap.checks import Unreadable, Verdict, as_text

def has_words(found, rules, least=1):
    if not found:
        raise Unreadable("it is empty")
    words = set(as_text(found).split())
    return Verdict(len(words & {rules["words"].pop(), *rules["words"]}) >= least, "Words", words)
"""


@pytest.fixture
def load(tmp_path):
    def load(source=WORDS, func="checks.py:has_words", **more):
        folder = tmp_path / "os" / "note"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / func.partition(":")[0]).write_text(source)
        checked = {"func": func, "expected": rule(words=["tea", "milk"])}
        evaluator = definition()["evaluator"] | checked | more
        (folder / "task.json").write_text(json.dumps(definition(evaluator=evaluator)))
        return loader.load(folder / "task.json")

    return load


def installed(task):
    offered_tasks.install_python(task, "operator")
    return task


def finished(task, text):
    attempt = collect(transitions.start(task, 0, transitions.Terms(Kind.AGENT, "agent")), text)
    worker.score(attempt)
    attempt.refresh_from_db()
    return attempt


@pytest.mark.storage
def test_a_task_is_listed_as_runnable_once_its_python_is_installed(load, db):
    offered_tasks.offer(task := load())
    assert cards.offered([task.id])[0].needs
    installed(task)
    assert not cards.offered([task.id])[0].needs


def test_only_the_installed_content_is_ever_imported(load, tmp_path, host):
    mark = tmp_path / "ran"
    source = f"open({str(mark)!r}, 'w').close()\n{WORDS}"
    installed(load())
    task = load(source)
    assert (
        "humangap tasks install"
        in guests.unmet_requirements(task, task.instance(0), None, "sandbox")[0]
    )
    for use in (lambda: judge(task, {NOTE: b"tea"}), lambda: finished(task, "tea")):
        with pytest.raises(Refusal, match="tasks install"):
            use()
    assert not mark.exists()
    assert guests.unmet_requirements(installed(task), task.instance(0), None, "sandbox") == []
    assert (judge(task, {NOTE: b"tea"}).score, mark.exists()) == (1, True)


@pytest.mark.parametrize("file", ["checks.py", "../checks.py", "../../checks.py"])
def test_a_stored_version_brings_its_checks_along(load, file):
    task = installed(load(func=f"{file}:has_words", options={"least": 2}))
    stored = TaskVersion.objects.get(hash=TaskVersion.store(task).hash).task
    verdicts = [judge(stored, {NOTE: it}).checks[0] for it in (b"tea", b"tea milk", b"")]
    assert [(it.score, it.found) for it in verdicts] == [
        (0, "tea"),
        (1, "milk\ntea"),
        (0, "Nothing to check: it is empty"),
    ]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return rules['typo']", "checks.py, line 2: KeyError: 'typo'"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("return True", "gave True. Return Verdict"),
    ],
)
def test_a_broken_check_voids_the_attempt(load, host, body, cause):
    attempt = finished(installed(load(f"def has_words(found, rules):\n    {body}")), "tea")
    assert (attempt.ending, attempt.score) == ("void", None)
    assert cause in attempt.cause


def test_a_mended_check_regrades(load, host, tmp_path):
    attempt = finished(installed(load()), "TEA")
    mended = installed(load(WORDS.replace(".split()", ".lower().split()")))
    assert mended.hash != attempt.version_id
    (change,) = regrading.plan(mended, tmp_path / "spool").changes()
    assert (change.before, change.after) == (0, 1)


@pytest.mark.parametrize(
    ("source", "func", "said"),
    [
        (WORDS, "checks.py:has_word", "Did you mean 'has_words'"),
        (WORDS, "checks.py", 'Write "checks.py:function"'),
        (WORDS, "../note/../checks.py:has_words", 'Write "checks.py:function"'),
        ("\ndef has_words(:", "checks.py:has_words", "checks.py, line 2"),
        ("\0", "checks.py:has_words", "Correct it"),
    ],
)
def test_a_faulty_check_is_refused_with_its_place(load, source, func, said):
    with pytest.raises(Refusal, match=r"evaluator\.func") as refusal:
        load(source, func)
    assert said in str(refusal.value)
