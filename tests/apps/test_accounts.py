import json
import re

import pytest
from django.conf import settings
from django.db import connection
from django.db.models import F
from django.test import Client
from django.utils import timezone

from apps.core import guessing
from apps.core.accounts import ensure_account, sign_in_link
from apps.core.models import Attempt, Event, Token
from secondread.errors import UserError
from tests.apps.conftest import signed_in

PASSWORD = {"new_password1": "a long enough phrase", "new_password2": "a long enough phrase"}


def test_there_is_no_default_password_or_debug_mode():
    assert not ensure_account().has_usable_password()
    assert not settings.DEBUG
    assert (settings.DATA_HOME / "secret-key").stat().st_mode & 0o077 == 0
    assert len(str(settings.SECRET_KEY)) > 50


def test_a_link_signs_in_on_confirming_and_then_expires(client):
    link = sign_in_link(ensure_account())
    client.get(link)
    assert client.get("/corpora/").status_code == 302
    client.post(link)
    assert client.get("/corpora/").status_code == 200
    Token.objects.update(expires_at=timezone.now())
    assert client.post(link).status_code == 410


def test_a_link_leads_only_within_the_site(client):
    assert client.post(sign_in_link(ensure_account(), then="//elsewhere.example/")).url == "/"


def test_a_password_works_once_set_and_is_needed_to_change_it(client):
    client.post(sign_in_link(ensure_account()))
    client.post("/account/", PASSWORD)
    client.post("/sign-out/")
    assert client.post("/sign-in/", {"username": "admin", "password": PASSWORD["new_password1"]}).url == "/"
    assert "old_password" in client.get("/account/").text


def test_a_token_works_until_it_is_revoked_and_never_as_a_link(owner, client, command):
    token = json.loads(command("account", "owner", "--token", "--json"))["token"]
    headers = {"Authorization": f"Bearer {token}"}
    assert client.get("/api/corpora/", headers=headers).status_code == 200
    assert client.post(f"/enter/{token}/").status_code == 410
    owner.post(f"/account/tokens/{Token.objects.get().id}/revoke/")
    assert client.get("/api/corpora/", headers=headers).status_code == 401


def with_password(name):
    (client := Client()).post(sign_in_link(ensure_account(name)))
    client.post("/account/", PASSWORD)
    return client


def sign_in(client, name, password=PASSWORD["new_password1"]):
    return client.post("/sign-in/", {"username": name, "password": password}).status_code


def link_on(page):
    return re.search(r'readonly value="([^"]+)"', page.text)[1]


def test_guessing_is_limited_and_locks_out_neither_colleagues_nor_the_owners_browser():
    own, _colleague, guesser = with_password("maya"), with_password("omar"), Client()
    for name in ("maya", "nobody"):
        assert [sign_in(Client(), name, f"guess {n}") for n in range(12)] == [200] * 10 + [429] * 2
    assert sign_in(guesser, "omar") == 302  # From the same address. Its cookie is good for that account alone.
    assert sign_in(guesser, "maya") == 429
    assert sign_in(own, "maya") == 302
    assert [sign_in(own, "maya", "slip") for _ in range(11)][-2:] == [200, 429]
    Attempt.objects.update(at=F("at") - guessing.WINDOW)
    assert sign_in(Client(), "maya") == 302
    assert set(Event.objects.filter(action="failed-sign-in").values_list("who", flat=True)) == {"maya"}


@pytest.mark.parametrize("proxies", [0, 1])
def test_one_address_cannot_try_many_names_and_its_known_browsers_still_sign_in(proxies, settings, monkeypatch):
    monkeypatch.setattr(guessing, "MOST_FROM_AN_ADDRESS", 3)
    settings.REST_FRAMEWORK = settings.REST_FRAMEWORK | {"NUM_PROXIES": proxies}
    own = with_password("maya")

    def at(address, claimed="192.0.2.200"):
        """The client makes up `claimed`. A proxy adds the true address after it."""
        if proxies:
            return Client(HTTP_X_FORWARDED_FOR=f"{claimed}, {address}")
        return Client(HTTP_X_FORWARDED_FOR=claimed, REMOTE_ADDR=address)

    assert [sign_in(at("2001:db8::1"), "maya") for _ in range(4)] == [302] * 4
    tries = [sign_in(at(f"2001:db8::{n}", f"192.0.2.{n}"), f"name {n}") for n in range(5)]
    assert tries == [200] * 3 + [429] * 2
    assert [sign_in(at(address), "maya") for address in ("2001:db8::1", "2001:db8:1::1")] == [429, 302]
    own.defaults = at("2001:db8::1").defaults
    assert sign_in(own, "maya") == 302


def test_an_administrator_adds_resets_and_deactivates_an_account(api):
    admin, maya = signed_in("admin"), Client()
    link = link_on(admin.post("/accounts/", {"name": "maya"}, follow=True))
    assert link not in admin.get("/accounts/").text
    assert "already an account" in admin.post("/accounts/", {"name": "Maya"}).text
    maya.post(maya.post(link).url, PASSWORD)
    assert Client().post(link).status_code == 410

    def change(what, name="maya"):
        return admin.post(f"/accounts/{ensure_account(name).id}/{what}/", follow=True)

    link = link_on(change("reset"))
    assert (maya.get("/corpora/").status_code, sign_in(Client(), "maya")) == (302, 200)
    maya.post(maya.post(link).url, PASSWORD)
    change("promote")
    assert maya.get("/accounts/").status_code == 200
    change("deactivate")
    link = link_on(change("reactivate"))
    assert (maya.get("/corpora/").status_code, sign_in(Client(), "maya"), maya.post(link).url) == (
        302,
        200,
        "/account/",
    )
    change("revoke-tokens", "owner")
    assert api.get("corpora/").status_code == 401
    assert change("deactivate", "admin").status_code == 404
    assert Event.objects.get(what="account maya: deactivated").who == "admin"


def test_the_command_manages_accounts_and_keeps_one_administrator(command):
    command("account"), command("account", "maya")
    with pytest.raises(UserError, match="only administrator"):
        command("account", "--deactivate")
    with pytest.raises(UserError, match="no account"):
        command("account", "may", "--reset")
    command("account", "maya", "--promote"), command("account", "--deactivate")
    with pytest.raises(UserError, match="is deactivated"):
        command("account")
    listed = json.loads(command("account", "--list", "--json"))["accounts"]
    assert [(a["account"], a["active"], a["administrator"]) for a in listed] == [("maya", 1, 1), ("admin", 0, 1)]


def test_no_secret_is_ever_written_to_the_database_in_clear(study, owner):
    admin, people, written = signed_in("admin"), f"/studies/{study.id}/people/", []

    def spy(execute, statement, parameters, many, context):
        if not statement.startswith("SELECT"):
            written.append(str(parameters))
        if statement.startswith('UPDATE "django_session"'):  # Its data is compressed, which hides nothing.
            written.append(str(owner.session.decode(parameters[0])))
        return execute(statement, parameters, many, context)

    with connection.execute_wrapper(spy):
        pages = [
            admin.post("/accounts/", {"name": "maya"}, follow=True),
            owner.post(people, {"count": 1, "role": "annotator", "days": 30}, follow=True),
            owner.post(people, {"participants": 5}, follow=True),
        ]
        links, browser = list(map(link_on, pages)), Client()
        for link in links:
            assert browser.post(link, {"participant": "p"}).status_code == 302
        token = link_on(owner.post("/account/tokens/"))
        sign_in(Client(), "a password typed as a name")
    secrets = [token, browser.session.session_key, *(re.search("[0-9a-f]{40}", link)[0] for link in links)]
    assert [each for each in [*secrets, "typed as a name"] if each in " ".join(written)] == []
