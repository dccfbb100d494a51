"""A world's script at work in the story."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from adventures.models import ScriptRun
from adventures.scripts import saved
from inference.interface import Failure, ModelError
from tests.api.test_save_slots import load, save
from tests.docs.manual import list_examples
from tests.exchange.test_archives import export_game, move
from tests.game import _then_disconnect
from turns.replies.live import LiveReply

COUNTER = {
    "input": "state.actions = (state.actions ?? -1) + 1; state.said = text; ({text})",
    "context": "state.prompts = (state.prompts ?? 0) + 1; void 0",
    "output": """
        state.luck = Math.random();
        addStoryCard(`key${state.actions}`, `Entry ${state.luck}`);
        storyCards.unshift(storyCards.pop());
        ({text: `${text}\\n[${state.actions} ${state.prompts} ${storyCards.length}]`})
    """,
}
INVENTORY = {
    "input": """
        state.show = text.includes("#bag");
        if (text.includes("/help")) ({text: "Commands: zebra", stop: true});
        else ({text: state.show ? " " : text})
    """,
    "output": """
        const reply = text;
        ({text: state.show ? "BAG: a quince" : `${reply}\\nHealth 9, mana 4`})
    """,
}


def set_script(game, **texts):
    game.caller.ask("PUT", f"/api/v1/worlds/{game.world}/scripts/", texts)


def list_cards(game):
    return game.caller.list(f"{game.resource}script-cards/")


def read_all(game):
    return saved.load_saved(game.id).saved.state, list_cards(game)


def test_the_manuals_first_script_counts_coins(game):
    [source] = list_examples("scripts.md", "js")
    set_script(game, input=source)

    game.do("search the well")

    assert game.prompt.endswith("[The player has 4 coins.]")
    assert game.do("/coins")["text"] == "You have 4 coins."
    game.undo(), game.undo()
    assert game.do("/coins")["text"] == "You have 3 coins."
    assert len(game.model.requests) == 1


def test_three_hooks_change_the_action_the_prompt_and_the_reply(start_game, monkeypatch):
    game = start_game(answers={"Your ship?": "Wren"}, plot_essentials="Old ${Your ship?}.")
    game.add_card(["door"], "The door is oak.")
    set_script(
        game,
        library="const swap = (a, b) => ({text: text.replace(a, b)});",
        input="""
            log(JSON.stringify([text, history, info.actionCount, state.placeholders]));
            state.memory = {context: "New facts.", authorsNote: "Be grim.", frontMemory: "Go."};
            state.message = "Welcome!";
            storyCards[0].entry = "The door is iron.";
            addStoryCard("pen", "Opening takes strength.");
            swap("window", "door")
        """,
        context='log(text); swap("Recent Story:", "Lately:")',
        output='swap("cat", "tiger")',
    )
    shown, show = [], LiveReply.show
    monkeypatch.setattr(
        LiveReply, "show", lambda live, text: (shown.append(text), show(live, text))
    )

    reply = game.do("open the window", reply="A cat leaps out. It snarls.", request_id="r")

    assert game.story[1:] == ["You open the door.", "A tiger leaps out. It snarls."]
    assert reply["warnings"] == ["Welcome!"]
    assert "cat" not in str(shown)
    for part in ("New facts.", "Be grim.", "is iron", "takes strength", "Lately:", "open the door"):
        assert part in game.prompt
    assert game.prompt.endswith("Go.")
    assert not re.search("Old Wren|oak|window", game.prompt)
    logs = [run["details"][-1]["text"] for run in game.inspect(reply)["scripts"]]
    opening = {"text": "You stand at the gate.", "type": "start"}
    assert json.loads(logs[0])[:3] == [opening["text"], [], 0]
    assert json.loads(logs[1]) == [
        "\n> You open the window.\n",
        [opening | {"rawText": opening["text"]}],
        1,
        [{"question": "Your ship?", "answer": "Wren"}],
    ]
    assert not re.search(r"You are the narrator|Go\.", logs[2])
    assert game.do("open the window", request_id="r")["turn_id"] == reply["turn_id"]
    assert ScriptRun.objects.count() == 4


def test_state_and_cards_follow_undo_redo_retry_forks_and_archives(game, monkeypatch):
    monkeypatch.setattr("adventures.scripts.session.RUNS_BETWEEN_SNAPSHOTS", 2)
    set_script(game, **COUNTER)
    first = game.do("wait")
    after_one = read_all(game)
    game.do("wait")
    game.model.queue(ModelError(Failure.TIMEOUT, "Slow."))
    assert game.post("actions", mode="do", text="wait").status_code >= 500
    third = game.retry()
    after_three = read_all(game)
    assert third["text"].endswith("[3 3 3]")
    assert [card["keys"] for card in after_three[1]] == ["key3", "key2", "key1"]

    assert game.retry()["text"].endswith("[3 3 3]")
    assert read_all(game)[0]["luck"] != after_three[0]["luck"]
    game.call("choose", turn_id=third["turn_id"])
    assert read_all(game) == after_three
    game.undo(), game.undo()
    assert read_all(game) == after_one
    game.redo(), game.redo()
    assert read_all(game) == after_three
    assert read_all(game.fork(turn_id=first["turn_id"])) == after_one
    save(game), game.do("wait"), load(game)
    assert read_all(game) == after_three
    assert read_all(game.fork()) == read_all(move(game, export_game(game))) == after_three
    assert "Entry" not in "".join(
        ScriptRun.objects.filter(hook="input").values_list("changes", flat=True)
    )
    assert ScriptRun.objects.filter(adventure=game.id).exclude(snapshot="").count() <= 2

    game.configure(candidates=2)
    game.model.queue("One thing.", "Another thing.")
    assert game.do("wait")["text"].endswith("[4 4 4]")
    assert game.retry()["text"].endswith("[4 4 4]")
    assert len(list_cards(game)) == 4


@pytest.mark.parametrize(("hook", "candidates"), [("input", 1), ("output", 2)])
def test_a_turn_reads_only_the_latest_runs(game, monkeypatch, hook, candidates):
    monkeypatch.setattr("adventures.scripts.session.RUNS_BETWEEN_SNAPSHOTS", 1)
    set_script(game, **{hook: "state.turns = (state.turns ?? 0) + !!history[0]; ({text})"})
    game.configure(candidates=candidates)

    for _ in range(3):
        game.model.queue(*["One thing.", "Another thing."][:candidates])
        game.do("wait")

    kept, runs_since_snapshot = saved.load_saved(game.id)
    assert (kept.state["turns"], runs_since_snapshot) == (3, 1)
    game.undo(), game.undo()
    assert read_all(game)[0]["turns"] == 1


def test_a_script_sets_itself_up_on_the_opening(game):
    set_script(
        game,
        input="""
            const wasReady = state.isReady;
            state.isReady = true;
            ({text: wasReady ? "Ready." : "Setting up.", stop: true})
        """,
    )

    assert game.do("#create")["text"] == game.retry()["text"] == "Ready."

    assert game.story == ["You stand at the gate.", "#create", "Ready."]
    game.undo()
    assert read_all(game)[0] == {}
    assert game.act("continue")["text"] == "The story goes on."
    assert game.do("#create")["text"] == "Ready."
    assert ScriptRun.objects.filter(turn__active=True).count() == 2


def test_a_retry_rolls_anew_and_alike_in_a_fork(game):
    set_script(game, output="({text: `${text} ${Math.random()}`})")
    rolls = [game.do("wait")["text"], game.retry()["text"]]

    rolls.append(game.fork().retry()["text"])

    assert len(set(rolls)) == 3
    assert game.retry()["text"] == rolls[-1]


def test_commands_and_menus_call_no_model_and_reach_no_character(inn):
    set_script(inn, **INVENTORY)

    assert inn.act("say", "#bag", to="marta")["text"] == "BAG: a quince"
    assert inn.do("/help")["text"] == inn.retry()["text"] == "Commands: zebra"
    assert not inn.model.requests
    assert inn.story[-4:] == ["#bag", "BAG: a quince", "/help", "Commands: zebra"]
    reply = inn.do("sit down", reply="The fire crackles.")
    inn.edit(reply["turn_id"], "Smoke rises.\nThe fire crackles.\nHealth 9, mana 4")
    inn.run_upkeep()

    assert inn.knows("marta", "crackles")
    assert inn.knows(None, "mana")
    assert not any(inn.knows("marta", word) for word in ("bag", "quince", "help", "zebra", "mana"))
    assert not re.search("bag|quince|help|zebra", inn.prompt)
    assert inn.act("say", "Good evening.", to="marta", reply="Evening.")["text"] == "Evening."


def test_a_player_configures_a_script_through_its_card(game, stranger):
    set_script(
        game,
        input='addStoryCard("%", "Loud: no", "class", "Settings", "Notes"); ({text})',
        output='({text: storyCards[0].entry.includes("yes") ? text.toUpperCase() : text})',
    )
    game.do("wait")
    [card] = list_cards(game)
    path = f"{game.resource}script-cards/{card['id']}/"
    assert stranger.send("PATCH", path, {"entry": "Loud: yes"}).status_code == 404

    game.caller.ask("PATCH", path, {"entry": "Loud: yes", "description": "Mine"})

    assert game.retry()["text"] == "THE STORY GOES ON."
    assert list_cards(game) == [card | {"entry": "Loud: yes", "description": "Mine"}]
    game.caller.ask("DELETE", path)
    assert list_cards(game) == []


def test_a_script_reads_the_scene_and_proposes_changes_under_the_rules(inn):
    inn.act("say", "The miller stole the ledger.", to="marta")
    inn.run_upkeep()
    set_script(
        inn,
        input='hearsay.propose({inventory: {rope: "+2", crown: "-1"}}); ({text})',
        output="""
            hearsay.propose({inventory: {lamp: 1}});
            const {here, sheet, beliefs} = hearsay;
            ({text: text + JSON.stringify([here, sheet.inventory, beliefs[here[0]]])})
        """,
    )

    text = inn.do("wait", reply="So.")["text"]

    here, inventory, beliefs = json.loads(text.removeprefix("So."))
    assert (here, inventory) == (["Marta", "Ode"], {"rope": 2})
    assert "ledger" in str(beliefs)
    assert inn.read_state()["inventory"] == {"rope": 2, "lamp": 1}
    inn.undo()
    assert not inn.read_state()["inventory"]


def test_no_hook_sees_a_whisper_a_chat_or_a_mind(inn):
    inn.add_npc("marta", description="She hides zqmindx.", place="the inn")
    inn.add_card(["key"], "It is zqcardx.", known_to=["marta"])
    spy = "(state.seen ??= []).push([text, history, storyCards, info, hearsay.beliefs, hearsay]);"
    set_script(inn, library=spy, input="({text})", context="({text})", output="({text})")
    inn.caller.ask("PUT", f"{inn.url}direction", {"text": "Be zqsteerx."})
    inn.whisper("marta", "The key is under the zqwhisperx.", reply="I keep zqanswerx.")
    inn.chat("marta", "My brother stole the zqchatx.", reply="Poor zqreplyx.")
    inn.act("ooc", "What is zqoocx?", reply="A zqhelpx.")
    assert not ScriptRun.objects.exists()
    inn.run_upkeep()

    inn.act("say", "Where is the key?", to="marta", reply="Who knows.")
    assert "zqwhisperx" in inn.prompt
    inn.do("look for the key")

    seen = json.dumps(read_all(inn)[0]["seen"])
    assert "Marta: Who knows." in seen
    assert "Recent Story" in seen
    assert not re.findall(r"zq\w+x", seen)


def test_a_failing_hook_costs_the_turn_nothing_and_its_creator_sees_the_line(game, settings):
    set_script(
        game, library="\nfunction f() { null.x }", input="state.a = 1;\nf()", output="\n\ng()"
    )

    reply = game.do("wait")

    assert game.story[1:] == ["wait", "The story goes on."]
    assert [re.search(r"failed on \w+ (\w+)", w)[1] for w in reply["warnings"]] == [
        "action",
        "reply",
    ]
    assert "a" not in read_all(game)[0]
    assert game.inspect(reply)["scripts"][0]["details"][0]["text"].startswith(
        "Library, line 2: Type"
    )
    failures = game.caller.list(f"/api/v1/worlds/{game.world}/script-errors/")
    assert [(each["text_name"], each["line"]) for each in failures] == [
        ("output", 3),
        ("library", 2),
    ]
    settings.SCRIPTS_ALLOWED = False
    assert game.do("wait")["warnings"] == []


def test_a_runaway_script_is_stopped_once_while_another_adventure_plays_on(start_game):
    slow, other = start_game(), start_game()
    set_script(slow, library="[].reverse.call({length: 2 ** 53 - 1})", input="1", output="1")
    set_script(other, output="({text: `${text} Yes.`})")
    other.do("wait")

    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(_then_disconnect, lambda: slow.do("wait"))
        assert other.do("wait")["text"] == "The story goes on. Yes."

    assert stuck.result()["text"] == "The story goes on."
    assert len(stuck.result()["warnings"]) == 1


def test_an_erased_player_leaves_no_words_in_what_a_script_keeps(game):
    set_script(
        game,
        input="(state.lines ??= []).push(text); state.before = history.at(-2)?.text; ({text})",
        output="({text: `${text} ${state.lines.length}`})",
    )
    game.do("wait", player_id="bo")
    game.do("hide the zeppelin", player_id="ana")
    game.do("nod", player_id="bo")
    state = read_all(game)[0]
    assert state["lines"][2] == state["before"] == "\n> ana hide the zeppelin\n"

    game.caller.ask("DELETE", f"{game.url}players/ana")

    assert "zeppelin" not in str(list(ScriptRun.objects.values()))
    assert game.do("wait", player_id="bo")["warnings"] == []
