"""A creator writes a world's script through the API."""

from unittest.mock import ANY

from adventures.authoring.scripts import has_script_to_run
from adventures.models import Adventure, Card, ScriptVersion, World
from adventures.models.scripts import SCRIPT_LIMIT

SHOUT = "const modifier = (text) => ({ text: text.toUpperCase() });\nmodifier(text);\n"
EMPTY = {"library": "", "input": "", "context": "", "output": ""}


def runs(slug):
    return has_script_to_run(World.objects.get(slug=slug))


def test_a_script_runs_once_it_is_put_and_until_its_owner_or_the_host_says_no(game, settings):
    path = f"/api/v1/worlds/{game.world}/scripts/"
    assert game.caller.ask("GET", path) == EMPTY | {"enabled": True, "version": 0}

    game.caller.ask("PUT", path, {"library": "// Only a library.\n"})
    assert not runs(game.world)
    game.caller.ask("PUT", path, {"output": SHOUT})
    assert game.caller.ask("GET", path) == EMPTY | {
        "output": SHOUT,
        "enabled": True,
        "version": ANY,
    }
    assert runs(game.world)

    assert game.caller.ask("PATCH", path, {"enabled": False})["output"] == SHOUT
    assert not runs(game.world)
    game.caller.ask("PATCH", path, {"enabled": True})
    settings.SCRIPTS_ALLOWED = False
    assert not runs(game.world)


def test_two_people_may_edit_different_texts_but_not_the_same_one(game):
    path = f"/api/v1/worlds/{game.world}/scripts/"
    first = game.caller.send("PUT", path, {"input": "// One\n"})
    seen = {"based_on": first.json()["version"]}
    game.caller.ask("PATCH", path, {"input": "// Theirs\n", **seen})

    merged = game.caller.ask("PATCH", path, {"output": SHOUT, **seen})
    clash = game.caller.send("PATCH", path, {"input": "// Mine\n", **seen})
    stale = game.caller.send("PUT", path, EMPTY, **{"If-Match": first["ETag"]})

    assert (merged["input"], merged["output"]) == ("// Theirs\n", SHOUT)
    assert (clash.status_code, stale.status_code) == (412, 412)
    assert "(input)" in clash.json()["detail"]
    assert game.caller.ask("GET", path) == merged


def test_a_small_save_stores_little_and_any_version_comes_back(game):
    path = f"/api/v1/worlds/{game.world}/scripts/"
    library = "".join(f"function step{n}() {{\n  return {n};\n}}\n" for n in range(5_000))
    first = game.caller.ask("PUT", path, {"library": library, "output": SHOUT})
    edited = library.replace("return 1;", "return -1;").replace("return 4998;", "return 0;")
    game.caller.ask("PATCH", path, {"library": edited})
    assert len(str(list(ScriptVersion.objects.values_list("patches")))) < 300
    game.caller.ask("PATCH", path, {"output": "", "enabled": False})

    [change] = game.caller.list(f"{path}history/?limit=1")[1]["changes"]
    back = game.caller.ask("POST", f"{path}revert/", {"version": first["version"]})

    assert change["field"] == "library"
    assert change["lines"][:2] == [
        {"number": 5, "kind": "removed", "text": "  return 1;"},
        {"number": 5, "kind": "added", "text": "  return -1;"},
    ]
    assert back == first | {"enabled": False, "version": ANY}
    assert len(game.caller.list(f"{path}history/")) == 4


def test_texts_that_are_too_long_together_are_refused(game):
    half = " " * (SCRIPT_LIMIT // 2 + 1)
    path = f"/api/v1/worlds/{game.world}/scripts/"

    refusal = game.caller.send("PUT", path, {"library": half, "input": half})

    assert "The limit is 4,000,000" in refusal.json()["detail"]
    assert game.caller.ask("GET", path)["version"] == 0


def test_a_copy_of_a_world_runs_its_own_copy_of_the_script(game):
    game.caller.ask("PUT", f"/api/v1/worlds/{game.world}/scripts/", {"output": SHOUT})

    twin = game.caller.ask("POST", f"/api/v1/worlds/{game.world}/duplicate/")["slug"]
    game.caller.ask("PUT", f"/api/v1/worlds/{game.world}/scripts/", EMPTY)

    assert game.caller.ask("GET", f"/api/v1/worlds/{twin}/scripts/")["output"] == SHOUT
    assert runs(twin)


def test_the_bench_runs_unsaved_texts_and_stores_nothing(game, settings):
    path = f"/api/v1/worlds/{game.world}/scripts/"
    game.add_npc("bram", name="Bram")
    game.add_card(["gate"], "It is rusty.")
    saved = game.caller.ask("PUT", path, {"library": "const COST = 3;"})
    pay = (
        "state.gold -= COST; log(storyCards[0].entry, hearsay.here); addStoryCard('toll', 'Paid.');"
        "({ text: text + '!' })"
    )
    sample = {"hook": "input", "text": "Pay", "state": {"gold": 10, "name": "Ana"}, "input": pay}

    paid = game.caller.ask("POST", f"{path}test/", sample)
    again = game.caller.ask("POST", f"{path}test/", sample | {"cards": paid["cards"]})
    broken = game.caller.ask("POST", f"{path}test/", sample | {"library": "\n\nnothing();"})

    assert (paid["text"], paid["log"], paid["error"]) == ("Pay!", ['It is rusty. ["Bram"]'], None)
    assert paid["state_changes"] == {"set": {"gold": 7}, "removed": []}
    assert [card["entry"] for card in paid["card_changes"]["added"]] == ["Paid."]
    assert again["card_changes"]["added"] == []
    assert (broken["error"]["text_name"], broken["error"]["line"]) == ("library", 3)
    assert game.caller.ask("GET", path) == saved
    assert (Card.objects.count(), Adventure.objects.count()) == (1, 1)
    settings.SCRIPTS_ALLOWED = False
    assert game.caller.send("POST", f"{path}test/", sample).status_code == 409
