from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

from accounts.models import Grant
from accounts.tokens import issue_token
from adventures import access
from adventures.models import Adventure, World
from tests.adventures.sharing.friends import bring_in, locate_member
from tests.game import PATIENCE_SECONDS, in_thread


def test_a_guest_plays_only_as_themselves_and_runs_nothing(host, guest):
    host.do("wave")
    public = host.memories("marta")[-1]["id"]
    game, resource, chat = guest.url, guest.resource, {"text": "Hello.", "player_id": None}
    refused = [
        ("POST", game + "actions", {"mode": "continue", "player_id": "ana"}),
        ("POST", game + "npcs/marta/chat", chat | {"player_id": "ana"}),
        ("POST", game + "npcs/marta/chat", chat | {"group": "guild"}),
        ("POST", game + "npcs/marta/observe", {"events": []}),
        ("POST", game + "npcs/marta/tick", {}),
        ("PATCH", game + "npcs/marta", {"trust": 1}),
        ("PATCH", game + "state", {"location": "Moon"}),
        ("POST", game + "invitations", {}),
        ("DELETE", game + "invitations", None),
        ("DELETE", locate_member(host), None),
        ("PATCH", resource, {"name": "Mine"}),
        ("DELETE", resource, None),
        ("POST", resource + "characters/", {"name": "Zed"}),
        ("POST", f"/api/v1/memories/{public}/forget/", {}),
    ]

    assert {each[1]: guest.caller.send(*each).status_code for each in refused} == {
        each[1]: 403 for each in refused
    }
    card = {"adventure": guest.id, "text": "Mine"}
    assert guest.caller.send("POST", "/api/v1/cards/", card).status_code == 404
    for page in ("rename", "delete"):
        path = f"/adventures/{guest.id}/{page}/"
        assert guest.caller.browser.post(path, {"name": "Mine"}).status_code == 404


def test_a_guest_has_a_sheet_and_memories_of_their_own(host, guest):
    guest.caller.ask("PATCH", guest.url + "state", {"inventory": {"rope": 1}, "location": "Inn"})
    guest.chat("marta", "I fear geese.", player_id=None)

    assert host.caller.ask("GET", host.url + "state")["inventory"] == {}
    guest.forget(next(each for each in guest.memories("marta") if "geese" in each["text"]))
    assert not guest.knows("marta", "geese")


def test_a_guest_takes_back_only_their_own_newest_action(host, guest):
    guest.do("knock")
    knock = guest.turns[-2]
    guest.edit(knock["id"], "knock twice")
    guest.retry()
    guest.undo()
    guest.redo()
    reply = host.do("wave")

    assert not any(guest.status[each] for each in ("can_undo", "can_retry", "alternatives"))
    assert not any(turn["editable"] for turn in guest.turns)
    refusals = [
        guest.post("undo"),
        guest.post("retry"),
        guest.post("choose", turn_id=reply["turn_id"]),
        guest.caller.send("PATCH", f"{guest.resource}turns/{knock['id']}/", {"text": "no"}),
        guest.caller.send("DELETE", f"{guest.resource}turns/{reply['turn_id']}/"),
    ]
    host.undo()
    assert {each.status_code for each in [*refusals, guest.post("redo")]} == {403}
    host.undo()
    assert guest.story == ["You stand at the gate."]


def test_the_narrator_and_each_reader_tell_players_apart(host):
    host.do("light a lamp")
    guest = bring_in(host, "Gil")
    guest.do("sit down")

    for words in ("Playing: Hana, Gil", "Hana: *light a lamp*", "Gil: *sit down*"):
        assert words in guest.prompt
    assert [turn["line"] for turn in guest.turns[1::2]] == ["Hana: *light a lamp*", "You sit down."]


def test_actions_sent_together_are_all_kept_in_one_order(host, guest):
    games = {"wave": host, "knock": guest, "sing": bring_in(host, "Nia")}
    together = Barrier(len(games), timeout=PATIENCE_SECONDS)

    def act(deed):
        together.wait()
        return in_thread(lambda: games[deed].do(deed))

    with ThreadPoolExecutor(len(games)) as pool:
        replies = dict(zip(games, pool.map(act, games), strict=True))

    [order] = {tuple((turn["id"], turn["text"]) for turn in game.turns) for game in games.values()}
    deeds = [text for _, text in order if text in games]
    assert sorted(deeds) == sorted(games)
    assert [pk for pk, text in order[1:] if text not in games] == [
        replies[deed]["turn_id"] for deed in deeds
    ]


def test_a_grant_narrows_even_what_the_sites_owner_reaches(inn, host):
    user, adventure = inn.caller.user, Adventure.objects.get(pk=inn.id)
    user.role = "owner"
    user.save()
    other = World.objects.create(slug="other", name="Other", visibility="published")

    user.grant = Grant(world_id=other.pk)
    assert list(access.get_playable_worlds(user)) == [other]
    assert not access.get_readable_adventures(user)
    user.grant = Grant(player_id=access.get_acting_player(user, adventure, "ana").pk)
    assert list(access.get_playable_adventures(user)) == [adventure]
    assert access.get_acting_player(user, adventure).external_id == "ana"
    assert not access.get_playable_worlds(user)

    for scope in ({"world_id": other.pk}, {"play_only": True}):
        inn.caller.headers = {"Authorization": f"Bearer {issue_token(user, **scope)}"}
        made = inn.caller.send("POST", "/api/v1/worlds/", {"slug": "new", "name": "New"})
        assert (made.status_code, inn.caller.send("GET", "/api/v1/users/").status_code) == (
            403,
            403,
        )
        assert inn.caller.send("GET", f"/api/v1/memories/?adventure={inn.id}").status_code == 404
    assert inn.do("wave")["text"]


def test_a_players_token_reads_no_story_that_its_player_is_not_in(inn):
    chat = inn.chat("marta", "Hello.")["conversation"]
    others = inn.chat("marta", "Hello.", player_id="bo")["conversation"]
    token = inn.call("player-tokens", player_id="ana")["token"]
    read = partial(inn.caller.send, "GET", Authorization=f"Bearer {token}")

    queries = ("", f"?conversation={others}", f"?conversation={chat}")
    assert [read(f"{inn.resource}turns/{each}").status_code for each in queries] == [404, 404, 200]


def test_a_guest_cannot_put_another_players_name_on_their_sheet(host, guest):
    taken = guest.caller.send("PATCH", guest.url + "state", {"name": "hana"})

    assert list(taken.json()["errors"]) == ["name"]
    assert guest.caller.ask("PATCH", guest.url + "state", {"name": "Gilly"})["name"] == "Gilly"
