import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.utils import timezone

from sessions.lifecycle import leases
from sessions.models import Attempt, Kind, Score, State
from vm_gateway import tokens

pytestmark = pytest.mark.storage

MARKUP = "<img src=x onerror=alert(1)>"
TASK_PAGE = "/tasks/os/file-invoice/"


def running(attempt):
    leases.move(attempt, State.RUNNING, began=timezone.now())
    return attempt.get_absolute_url()


@pytest.mark.parametrize("page", ["/", "/tasks/", TASK_PAGE, "/attempts/", "/gap/"])
def test_pages_need_a_signed_in_researcher(client, researcher, page):
    assert client.get(page).status_code == 200
    client.logout()
    assert client.get(page).url.startswith("/sign-in/")


def test_nobody_reaches_another_researchers_attempt(client, start, django_user_model):
    attempt = start()
    url = running(attempt)
    client.force_login(django_user_model.objects.create_user("other"))
    for path in ("", "recording.mp4", "events.jsonl", "evidence/x"):
        assert client.get(url + path).status_code == 404
    for path in ("token", "end", "stop", "try"):
        assert client.post(url + path, {"ending": "done"}).status_code == 404
    assert url not in client.get("/attempts/").text


def test_only_the_person_gets_control(client, admin_client, start):
    def grant(asker, url):
        return tokens.verify(settings.SECRET_KEY, asker.post(f"{url}token").json()["token"])

    own, agents = start(), start(Kind.AGENT)
    assert client.post(f"{own.get_absolute_url()}token").status_code == 409
    assert grant(client, running(own)) == (str(own.id), "actor")
    assert grant(admin_client, own.get_absolute_url()) == (str(own.id), "viewer")
    assert grant(client, running(agents)) == (str(agents.id), "viewer")
    assert admin_client.post(f"{own.get_absolute_url()}end", {"ending": "done"}).status_code == 403
    Attempt.objects.update(may_watch=False)
    assert admin_client.post(f"{own.get_absolute_url()}token").status_code == 403


def test_a_person_cannot_void_their_own_running_attempt(client, start):
    url = running(start())
    assert client.post(f"{url}end", {"ending": "void"}).status_code == 400
    client.post(f"{url}stop")
    assert Attempt.objects.get().state == State.RUNNING


def test_a_double_click_starts_one_attempt(client, researcher):
    urls = {client.post(f"{TASK_PAGE}?seed=3", {"actor": "person"}).url for _ in range(2)}
    assert urls == {Attempt.objects.get(seed=3).get_absolute_url()}


def test_a_faulty_script_is_shown_again_with_its_line(client, researcher):
    page = client.post(
        TASK_PAGE, {"actor": "script", "name": "mine", "script": "WAIT\nrm -rf"}
    ).text
    assert "The script, line 2" in page
    assert "rm -rf" in page
    assert not Attempt.objects.exists()


def test_a_seed_out_of_range_starts_nothing(client, researcher):
    page = client.post(f"{TASK_PAGE}?seed=-1", {"actor": "person"}).text
    assert "greater than or equal to 0" in page
    assert not Attempt.objects.exists()


def test_text_from_tasks_and_desktops_stays_text(client, start):
    attempt = start(instruction=MARKUP)
    pages = [client.get(attempt.get_absolute_url()).text]
    check = dict.fromkeys(["metric", "subject", "found"], MARKUP) | {"expected": "", "score": 0}
    score = Score.objects.create(attempt=attempt, value=0, checks=[check])
    leases.move(attempt, State.FINISHED, score=score, notes=[MARKUP], actor=MARKUP)
    urls = [attempt.get_absolute_url(), "/", "/attempts/", "/tasks/os/note/"]
    for page in pages + [client.get(url).text for url in urls]:
        assert MARKUP not in page
        assert "&lt;img src=x" in page


@pytest.mark.parametrize(
    ("wanted", "status", "content"),
    [
        ("", 200, b"0123456789"),
        ("bytes=2-4", 206, b"234"),
        ("bytes=8-", 206, b"89"),
        ("bytes=-3", 206, b"789"),
        ("bytes=10-", 416, b""),
    ],
)
@pytest.mark.filterwarnings("ignore:StreamingHttpResponse")  # the test client is synchronous
def test_a_recording_is_served_in_ranges(client, start, wanted, status, content):
    attempt = start()
    attempt.recording.save("video", ContentFile(b"0123456789"))
    response = client.get(f"{attempt.get_absolute_url()}recording.mp4", headers={"Range": wanted})
    assert (response.status_code, b"".join(response)) == (status, content)


def test_a_repeat_of_a_scored_instance_is_practice(client, researcher):
    def attempt(seed):
        client.post(f"{TASK_PAGE}?seed={seed}", {"actor": "person"})
        made = Attempt.objects.latest("created")
        leases.move(made, State.FINISHED, score=made.scores.create(value=0, checks=[]))
        return made.purpose

    assert [attempt(seed) for seed in (1, 1, 2)] == ["study", "practice", "study"]


def test_two_scripts_for_one_instance_are_two_agents(client, researcher):
    for script in ("WAIT", "DONE", "WAIT"):
        client.post(TASK_PAGE, {"actor": "script", "name": "mine", "script": script})
    actors = Attempt.objects.order_by("created").values_list("actor", flat=True)
    assert list(actors) == ["script:mine", "script:mine (2)", "script:mine"]
