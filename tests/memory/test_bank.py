import pytest

from tests.memory.test_summaries import play


def observe(game, *events, npc="marta", **body):
    return game.call(f"npcs/{npc}/observe", events=list(events), **body)


def recall(game, query, player_id="ana", **body):
    return game.call("npcs/marta/recall", player_id=player_id, query=query, **body)["memories"]


@pytest.fixture
def game(game):
    game.add_npc("marta")
    return game


def test_a_detail_comes_back_long_after_it_left_the_context(game):
    game.configure(context_tokens=1000, layout="classic")
    game.do("dig", reply="You bury the astrolabe beneath the third cairn, wrapped in sailcloth.")
    play(game, 20)
    game.do("dig", reply="You move the astrolabe to the well.")
    play(game, 20)

    reply = game.do("fetch the astrolabe")

    first, second = game.read_section(reply, "memories").splitlines()[:2]
    assert first.startswith("- (turn 2) You bury the astrolabe")
    assert "(turn 44) You move the astrolabe" in game.read_section(reply, "memories")
    assert second != first
    assert game.prompt.index("Story Summary:") < game.prompt.index("Memories:")
    assert game.prompt.index("Memories:") < game.prompt.index("Recent Story:")


def test_a_pinned_memory_is_in_every_prompt_as_corrected(game):
    game.configure(context_tokens=1000)
    game.do("listen", reply="Her cat is called Biscuit.")
    play(game, 20)
    [memory] = game.memories(search="Biscuit")[:1]

    correction = {"pinned": True, "text": "Her cat is called Crumpet."}
    game.caller.ask("PATCH", f"/api/v1/memories/{memory['id']}/", correction)

    assert "Crumpet" in game.read_section(game.do("rest"), "memories")
    assert "Biscuit" not in game.prompt
    assert "Her cat is called Biscuit." in game.story


def test_redo_never_revives_what_was_forgotten(game):
    game.do("listen", reply="Her cat is called Biscuit.")
    game.forget(game.memories()[-1])

    game.undo()
    game.redo()
    game.do("rest")

    assert "Biscuit" not in game.prompt
    assert [each["text"] for each in game.memories(forgotten=True)] == [
        "Her cat is called Biscuit."
    ]


def test_an_observed_event_is_one_memory_however_often_it_is_sent(game):
    event = {"speaker": "Ana", "text": "I keep bees.", "ref": "e1", "at": "2024-05-01T10:00:00Z"}

    assert observe(game, event, event, player_id="ana") == {"stored": 1}
    assert observe(game, event, player_id="ana") == {"stored": 0}
    assert game.caller.ask("GET", game.url + "upkeep") == {"pending": 4, "failed": 0}
    game.run_upkeep()

    assert game.caller.ask("GET", game.url + "upkeep") == {"pending": 0, "failed": 0}
    [memory] = recall(game, "bees")
    assert {key: memory[key] for key in event} == event
    assert [each["id"] for each in game.memories("marta")] == [memory["id"]]


def test_recall_holds_to_the_audience(game):
    observe(game, {"speaker": "Crier", "text": "Bees swarmed the square."})
    observe(game, {"speaker": "Ana", "text": "I stole the bees."}, player_id="ana")

    assert len(recall(game, "bees", "ana")) == 2
    assert [each["speaker"] for each in recall(game, "bees", "bo")] == ["Crier"]


def test_recall_keeps_to_a_limit_or_a_budget(game):
    observe(game, *({"speaker": "Ana", "text": f"Hive {n} has bees."} for n in range(60)))

    assert len(recall(game, "bees", limit=55)) == 55
    assert 5 <= len(recall(game, "bees", budget_tokens=100)) <= 20


@pytest.mark.parametrize(
    ("events", "named"),
    [
        ([{"speaker": "Ana", "text": " "}], "events.0.text"),
        ([{"speaker": "Ana", "text": "Hi", "at": "yesterday"}], "events.0.at"),
        ([{"speaker": "Ana", "text": "Hi", "at": "0001-01-01T00:00:00+09:00"}], "events.0.at"),
        ([{"speaker": "Ana", "text": "Hi"}] * 1001, "events"),
    ],
)
def test_a_bad_event_is_refused_and_none_is_stored(game, events, named):
    response = game.post("npcs/marta/observe", events=events)

    assert named in response.json()["errors"]
    assert game.memories("marta") == []


def test_minds_are_closed_to_strangers(game, stranger):
    play(game, 8)
    game.run_upkeep()
    memory = f"/api/v1/memories/{game.memories()[0]['id']}/"
    tree = f"/api/v1/summaries/tree/?adventure={game.id}"
    summary = f"/api/v1/summaries/{game.caller.ask('GET', tree)['entries'][0]['summary']['id']}/"

    for method, path, body in [
        ("GET", f"/api/v1/memories/?adventure={game.id}", None),
        ("GET", tree, None),
        ("PATCH", memory, {"pinned": True}),
        ("POST", f"{memory}forget/", None),
        ("POST", f"{memory}restore/", None),
        ("PATCH", summary, {"pinned": True}),
        ("DELETE", summary, None),
        ("GET", f"{game.url}upkeep", None),
        ("POST", f"{game.url}npcs/marta/observe", {"events": []}),
        ("POST", f"{game.url}npcs/marta/recall", {"player_id": "p", "query": "x"}),
        ("PUT", f"/api/game/v1/worlds/{game.world}/npcs/x/persona", {"archetype": "x"}),
    ]:
        assert stranger.send(method, path, body).status_code == 404, path
