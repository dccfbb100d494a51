from tests.exchange.test_archives import export_game, move


def list_voices(reply):
    return [line["npc"] for line in (*reply["before"], reply)]


def test_you_two_are_those_last_spoken_with_and_the_second_hears_the_first(inn):
    inn.add_npc("ilse", place="the inn")
    inn.act("say", "Ode, Ilse, good evening.")
    inn.model.queue("Rain, I say.", "Snow.")

    assert list_voices(inn.act("say", "what do you two think")) == ["ilse", "ode"]
    assert "Ilse: Rain, I say." in inn.prompt
    assert "spoke to you too" in inn.prompt
    assert list_voices(inn.retry()) == ["ilse", "ode"]
    assert list_voices(inn.act("say", "What do you two make of Ode?")) == ["ilse", "marta"]
    assert len(list_voices(inn.act("say", "大家怎么看？", default_to="ode"))) == 3


def test_a_muted_character_hears_but_speaks_only_when_asked(inn):
    assert inn.call("npcs/ode/mute") == {"muted": ["ode"]}

    assert list_voices(inn.do("wait", reply="The fire cracks. [speak: Ode]")) == [None]
    assert "Only listening, and not to speak: Ode" in inn.prompt
    assert list_voices(inn.act("say", "I sank the ferry. What do you two say?")) == ["marta"]
    assert list_voices(inn.act("say", "Ode, are you awake?")) == ["ode"]
    assert "I sank the ferry" in inn.prompt
    inn.configure(initiative="lively")
    assert not any(inn.call("npcs/ode/tick", elapsed_seconds=60)["text"] for _ in range(4))
    assert inn.fork().status["muted"] == move(inn, export_game(inn)).status["muted"] == ["ode"]

    inn.call("npcs/ode/mute", muted=False)
    assert list_voices(inn.do("wait", reply="The fire cracks. [speak: Ode]")) == [None, "ode"]


def test_one_who_is_called_on_speaks_and_blurts_out_no_secret(inn):
    inn.whisper("ode", "I stole the sextant.")
    before = inn.story

    assert list_voices(inn.act("continue", to="ode", reply="A cold night.")) == ["ode"]
    assert "sextant" not in inn.prompt
    assert inn.knows("marta", "A cold night")
    assert inn.post("actions", mode="continue", to="bram").status_code == 409
    inn.undo()
    assert inn.story == before


def test_in_a_group_a_lone_player_is_answered_by_whoever_has_most_reason(inn):
    inn.act("say", "The sextant is under the pier.")
    inn.add_npc("bram", archetype="baker of rye loaves", place="the bakery")
    inn.chat("bram", "I lost my astrolabe.", player_id=None)
    group = inn.call("groups", npcs=["marta", "bram"])
    route, here = f"groups/{group['id']}/", {"conversation": group["conversation"]}

    def say(text):
        calls = len(inn.model.requests)
        voices = list_voices(inn.call(route + "lines", text=text))
        assert len(inn.model.requests) - calls == len(voices)
        return voices

    assert say("Any rye left?") == say("Why not?") == ["bram"]
    assert say("Where was that sextant?") == ["marta"]
    # What Bram was told in private doesn't make him speak up.
    assert say("Seen an astrolabe?") == ["marta"]
    assert say("你们俩觉得呢？") == ["marta", "bram"]
    assert inn.call(route + "continue")["npc"] == "marta"

    inn.call("npcs/bram/mute", **here)
    assert say("And the rye?") == ["marta"]
    assert inn.call(route + "continue", to="bram")["npc"] == inn.retry(**here)["npc"] == "bram"
    inn.call("npcs/marta/mute", **here)
    assert inn.post(route + "lines", text="Hello?").status_code == 201
    assert inn.post(route + "continue").status_code == 409
    assert inn.post(route + "continue", to="ode").status_code == 400
    assert inn.post("npcs/ode/mute", **here).status_code == 409
    assert inn.post("npcs/bram/mute", player_id="bo", **here).status_code == 404
    assert inn.status["muted"] == []
