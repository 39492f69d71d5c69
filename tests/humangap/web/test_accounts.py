import stat

from humangap.config import home


def test_the_demos_link_works_only_while_that_demo_runs(client, db, settings):
    client.get("/demo/anything")
    assert client.get("/").status_code == 302
    settings.DEMO_TOKEN = "right"
    client.get("/demo/wrong")
    assert client.get("/").status_code == 302
    client.get("/demo/right")
    assert not client.get("/").context["user"].has_usable_password()


def test_each_installation_makes_its_own_private_secret(tmp_path, monkeypatch):
    first = home.secret_key()
    monkeypatch.setenv("HUMANGAP_HOME", str(tmp_path))
    assert first != home.secret_key() == home.secret_key()
    assert stat.S_IMODE((tmp_path / "secret.key").stat().st_mode) == 0o600
