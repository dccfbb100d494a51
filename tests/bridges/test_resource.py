from django.test import Client

from bridges.models import Bridge
from operations.doctor import Health, check_bridges

BRIDGES = "/api/v1/bridges/"
TOKEN = "123456:not-a-real-token"


def add(game, service="onebot", **more):
    body = {"service": service, "adventure": game.id, "npcs": ["marta"]} | more
    return game.caller.send("POST", BRIDGES, body)


def test_a_bots_token_is_never_returned(inn):
    made = add(inn, "telegram", token=f" {TOKEN}\n", npcs=["ode", "marta", "ode"])
    path = f"{BRIDGES}{made.json()['id']}/"

    assert made.status_code == 201
    expected = {"npcs": ["ode", "marta"], "open": False, "state": "connecting", "path": None}
    assert made.json().items() >= expected.items()
    assert Bridge.objects.get().read_token() == TOKEN

    Bridge.objects.update(state="revoked", last_error="No such bot.")
    changed = inn.caller.send("PATCH", path, {"token": f"{TOKEN}2", "npcs": ["bram"], "open": True})
    expected = {"npcs": ["bram"], "open": True, "state": "connecting", "last_error": ""}
    assert changed.json().items() >= expected.items()
    for answer in (made, changed, inn.caller.send("GET", path), inn.caller.send("GET", BRIDGES)):
        assert TOKEN not in answer.text
    assert inn.caller.send("POST", f"{path}renew-token/").status_code == 409

    assert inn.caller.ask("PATCH", path, {"enabled": False})["state"] == "paused"
    inn.caller.ask("DELETE", path)
    assert inn.caller.list(BRIDGES) == []


def test_onebots_token_is_shown_when_made_or_renewed(inn):
    made = add(inn).json()
    path = f"{BRIDGES}{made['id']}/"

    assert made["token"] == Bridge.objects.get().read_token()
    assert made["token"] not in inn.caller.send("GET", path).text
    renewed = inn.caller.ask("POST", f"{path}renew-token/")
    assert made["token"] != renewed["token"] == Bridge.objects.get().read_token()


def test_bad_input_is_refused_by_its_field(inn):
    add(inn, "telegram", token=TOKEN)
    for field, body in [
        ("service", {"service": "fax"}),
        ("npcs", {"npcs": []}),
        ("token", {"service": "discord"}),
        ("token", {"service": "telegram", "token": "Use this token: 1/../x"}),
        ("token", {"service": "telegram", "token": TOKEN}),
        ("token", {"token": "short"}),
    ]:
        assert list(add(inn, **body).json()["errors"]) == [field]
    assert add(inn, npcs=["nobody"]).status_code == 404
    assert Bridge.objects.count() == 1


def test_only_the_owner_lets_a_chat_in(inn, stranger):
    path = f"{BRIDGES}{add(inn).json()['id']}/"
    chat = Bridge.objects.get().chats.create(room_id="g1", is_group=True, title="Book club")
    chat_path = f"{path}chats/{chat.pk}/"

    assert stranger.list(BRIDGES) == []
    assert stranger.send("PATCH", chat_path, {"status": "let_in"}).status_code == 404
    assert inn.caller.ask("GET", path)["knocking"] == 1
    assert inn.caller.ask("PATCH", chat_path, {"status": "let_in"})["title"] == "Book club"
    assert inn.caller.list(f"{path}chats/?status=knocking") == []


def test_the_host_sees_a_failing_bridge_and_can_pause_it(inn, admin_user):
    assert check_bridges() is None
    page = f"/admin/bridges/bridge/{add(inn, 'telegram', token=TOKEN).json()['id']}/change/"
    assert check_bridges().health is Health.OK
    Bridge.objects.update(state="revoked", last_error="No such bot.")
    host = Client()
    host.force_login(admin_user)

    assert (check_bridges().health, check_bridges().fact[-12:]) == (Health.WARNING, "No such bot.")
    shown = host.get(page).text
    assert "No such bot." in shown
    assert TOKEN not in shown
    host.post(page, {})
    assert not Bridge.objects.get().enabled
