import json

from django.conf import settings
from django.utils import timezone

from apps.core.accounts import ensure_account, sign_in_link
from apps.core.models import Token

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
