from datetime import timedelta
from uuid import UUID

import pytest
from django.test import Client
from django.utils import timezone

from accounts import allowances
from accounts.models import Allowance, User
from accounts.throttling import get_local_limiter
from accounts.tokens import issue_token
from adventures.play import turn
from memory import upkeep_model as memory_upkeep_model
from tests.game import Caller
from turns import limits
from turns.models import Turn


@pytest.fixture
def limited(settings):
    get_local_limiter.cache_clear()
    settings.RATE_LIMITS = True
    return settings


def check_refused(response, code):
    assert (response.status_code, response.json()["code"]) == (429, code)
    assert response["Content-Type"] == "application/problem+json"
    assert 1 <= int(response["Retry-After"]) <= 24 * 3600


def test_a_token_has_one_rate_on_both_apis_and_holds_up_no_other(game, limited):
    limited.TOKEN_CALLS_PER_MINUTE = 2
    paths = [game.resource, game.url + "upkeep"]
    for path in paths:
        game.caller.ask("GET", path)

    for path in paths:
        check_refused(game.caller.send("GET", path), "rate_limited")
    other = f"Bearer {issue_token(game.caller.user)}"
    assert game.caller.send("GET", game.resource, Authorization=other).status_code == 200


def test_a_hasty_player_stores_nothing_and_holds_up_no_other(inn, limited):
    limited.PLAYER_CALLS_PER_MINUTE = 1
    first = inn.chat("marta", "One.", request_id="a")

    check_refused(inn.post("npcs/ode/chat", player_id="ana", text="Two."), "rate_limited")

    assert not Turn.objects.filter(text="Two.").exists()
    assert inn.chat("marta", "One.", request_id="a")["turn_id"] == first["turn_id"]
    assert not inn.chat("marta", "Hello.", player_id="bo")["degraded"]


def test_a_players_token_cannot_use_up_the_servers_rate(inn, limited):
    limited.TOKEN_CALLS_PER_MINUTE, limited.PLAYER_CALLS_PER_MINUTE = 2, 3
    hers = f"Bearer {inn.call('player-tokens', player_id='ana')['token']}"

    answers = [inn.caller.send("GET", inn.url + "npcs/marta", Authorization=hers) for _ in range(4)]

    assert [each.status_code for each in answers] == [200, 200, 200, 429]
    assert inn.caller.send("GET", inn.url + "npcs/marta").status_code == 200


def test_a_refused_retry_keeps_the_reply(game, limited):
    limited.PLAYER_CALLS_PER_MINUTE = 1
    game.do("wait", reply="Time passes.")

    check_refused(game.post("retry"), "rate_limited")

    assert game.story[-1] == "Time passes."


def test_a_swamped_server_refuses_an_action_before_it_stores_it(game, monkeypatch):
    monkeypatch.setattr(turn, "LONGEST_QUEUE_SECONDS", 0)

    check_refused(game.post("actions", mode="do", text="wait"), "busy")

    assert len(game.story) == 1


def test_an_owner_caps_an_account_until_the_next_day(inn, monkeypatch):
    owner, path = Caller(is_superuser=True), f"/api/v1/users/{inn.caller.user.pk}/"
    assert owner.ask("GET", path)["daily_tokens"] is None
    assert owner.ask("PATCH", path, {"daily_tokens": 10})["daily_tokens"] == 10
    inn.chat("marta", "Hello.")
    usage = inn.caller.ask("GET", inn.resource)["usage"]
    assert Allowance.objects.get().used == usage["input_tokens"] + usage["output_tokens"] > 10

    check_refused(inn.post("npcs/marta/chat", player_id="bo", text="Hi."), "daily_cap")
    check_refused(inn.fork().post("actions", mode="do", text="wait"), "daily_cap")

    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    assert inn.do("wait")["text"]
    assert owner.ask("PATCH", path, {"daily_tokens": None})["daily_tokens"] is None
    assert inn.do("wait")["text"]


def test_upkeep_and_the_studio_call_no_model_for_a_spent_account(game, upkeep_model):
    allowances.set_cap(game.caller.user, 0)
    draft = {"kind": "world", "premise": "A mill."}

    check_refused(game.caller.send("POST", "/api/v1/studio/draft/", draft), "daily_cap")
    assert (
        memory_upkeep_model.ask(UUID(game.id), "summary", "Sum up.", "A story.", max_tokens=10)
        is None
    )
    assert upkeep_model.requests == game.model.requests == []


def test_new_accounts_start_with_the_sites_cap(db, settings):
    settings.DAILY_TOKENS = 500

    assert allowances.get_cap(User.objects.create_user("new")) == 500
    assert allowances.get_cap(User.objects.create_superuser("owner")) is None


def test_a_session_has_a_rate_too(game, limited):
    limited.TOKEN_CALLS_PER_MINUTE = 2
    browser, paths = Client(), [game.resource, game.url + "upkeep"]
    browser.force_login(game.caller.user)

    assert [browser.get(path).status_code for path in paths * 2] == [200, 200, 429, 429]


def test_a_session_makes_only_so_many_copies_a_minute_and_a_game_more(game, limited, monkeypatch):
    monkeypatch.setattr(limits, "COPIES_PER_MINUTE", 1)
    browser = Client()
    browser.force_login(game.caller.user)
    assert [game.post("fork").status_code for _ in range(2)] == [200, 200]
    assert browser.post(game.url + "fork", {}, "application/json").status_code == 200

    for path in (game.url + "fork", f"/api/v1/worlds/{game.world}/duplicate/"):
        check_refused(browser.post(path, {}, "application/json"), "rate_limited")
