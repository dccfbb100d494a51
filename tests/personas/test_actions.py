"""Actions with arguments, and what a character is told of the game."""

import json

import pytest

from personas.actions.schemas import AllowedAction, find_fault, require_usable
from personas.dialogue.reply_parser import read_speech, split_speech
from turns.errors import Invalid
from turns.replies.labels_and_tags import Labels

GIVE = {
    "name": "give",
    "description": "Hand something over.",
    "parameters": {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {"item": {"enum": ["ale", "bread"]}, "count": {"$ref": "#/$defs/few"}},
        "required": ["item"],
        "additionalProperties": False,
        "$defs": {"few": {"type": "integer", "minimum": 1, "maximum": 5}},
    },
}
NOTE = {
    "type": "object",
    "properties": {
        "text": {"type": "string"},
        "to": {"type": "array", "items": {"type": "string", "pattern": r"^\p{Lu}"}},
        "urgent": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
    },
}
ALLOWED = (AllowedAction(**GIVE), AllowedAction("note", "", NOTE), "wave", "open gate")
TWO_ALES = {"name": "give", "arguments": {"item": "ale", "count": 2}}
WAVE = {"name": "wave", "arguments": {}}


def note(**arguments):
    return {"name": "note", "arguments": arguments}


def read(written):
    return read_speech(written, name="Marta", allowed_actions=ALLOWED)


@pytest.mark.parametrize(
    ("tags", "actions"),
    [
        ("[action: give(ale, 2)]", [TWO_ALES]),
        ("[Action: Give('Ale', \"2\")]", [TWO_ALES]),
        ('[action: give(count=2, item="ale")]', [TWO_ALES]),
        ("[action: give(ale, count: 2)]", [TWO_ALES]),
        ('[action: give({"item": "ale", "count": 2})]', [TWO_ALES]),
        ('[action: give {\n  "item": "ale",\n  "count": 2\n}]', [TWO_ALES]),
        (f"[action: {json.dumps(TWO_ALES)}]", [TWO_ALES]),
        ('[action: {"action": "give", "item": "ale", "count": 2}]', [TWO_ALES]),
        (f"[actions: {json.dumps([TWO_ALES, WAVE])}]", [TWO_ALES, WAVE]),
        ("[action: give item=ale count=2]", [TWO_ALES]),
        ("[action: give: ale, 2]", [TWO_ALES]),
        ("[action: give(ale, 2), wave] [action: wave()]", [TWO_ALES, WAVE]),
        ("<action>give(ale, 2)</action>", [TWO_ALES]),
        ("[give(ale, 2)] [wave]", [TWO_ALES, WAVE]),
        ("\n**Action:** give(ale, 2)", [TWO_ALES]),
        ("(action: give(ale, 2)) 【action：wave】", [TWO_ALES, WAVE]),
        ("[**action**: give（ale，2）]", [TWO_ALES]),
        (f"<tool_call>\n{json.dumps(TWO_ALES)}\n</tool_call>", [TWO_ALES]),
        ("Action: give(ale, 2)", [TWO_ALES]),
        ("\ngive(ale, 2)", [TWO_ALES]),
        ("[emote: warm, action: give(ale, 2)]", [TWO_ALES]),
        ("[action: give(ale, 2), target: Ana; emote: warm]", [TWO_ALES]),
        ("[emote: warm | action: wave | target: Ana]", [WAVE | {"arguments": {"target": "Ana"}}]),
        ("[action: give(ale, None)]", [TWO_ALES | {"arguments": {"item": "ale"}}]),
        ('[action: note({"text": "null", "to": null})]', [note(text="null")]),
        ("[action: wave -> Ana]", [WAVE | {"arguments": {"target": "Ana"}}]),
        ("*action: give(ale, 2)* [action: wave>", [TWO_ALES, WAVE]),
        ("[action: none]", []),
        ("[action: open gate(north)]", [{"name": "open gate", "arguments": {"target": "north"}}]),
        (
            "[action: note(Ana's debt, [Bram, 'Ode'])]",
            [note(text="Ana's debt", to=["Bram", "Ode"])],
        ),
        (
            '[action: note("Pay :], 12 > 3", urgent=True)]',
            [note(text="Pay :], 12 > 3", urgent=True)],
        ),
        ("[action: note(12, Bram, None)]", [note(text="12", to=["Bram"], urgent=None)]),
    ],
)
def test_actions_are_read_as_models_write_them_and_never_shown(tags, actions):
    written = f"Here. {tags}\nDrink up. [emote: warm]"

    speech = read(written)

    assert (speech.text.split(), speech.emote) == (["Here.", "Drink", "up."], "warm")
    assert (speech.actions, speech.warnings) == (actions, ())
    for end in range(len(written)):
        shown = split_speech(written[:end], Labels("Marta"), ALLOWED, finished=False)[0].text
        assert speech.text.startswith(shown), written[:end]


def test_a_reply_in_json_has_actions_too():
    for fields in (
        {"actions": [TWO_ALES]},
        {"action": TWO_ALES},
        {"action": "give(ale, 2)"},
        {"action": "give", "arguments": TWO_ALES["arguments"]},
    ):
        assert read(json.dumps({"text": "Here."} | fields)).actions == [TWO_ALES]
    written = json.dumps({"text": "给你。", "actions": [note(物品="酒")]}, ensure_ascii=False)
    assert read(written).actions == [note(物品="酒")]


@pytest.mark.parametrize("tag", ["**[action: wave]**", "`[wave]`", "[action: note('tis so)]"])
def test_the_marks_in_and_around_a_tag_go_with_it(tag):
    speech = read(f"*nods* {tag} *smiles* [emote: warm]")

    assert (speech.text.strip(), speech.emote) == ("*nods* *smiles*", "warm")
    assert len(speech.actions) == 1


@pytest.mark.parametrize(
    ("tag", "why"),
    [
        ("[action: give(ale, 99)]", "count: 99 is greater than the maximum of 5"),
        ("[action: give(ale, two)]", "not of type 'integer'"),
        ("[action: note(text)]", "only repeats the names"),
        ("[action: give]", "'item' is a required property"),
        ("[action: give(ale, 1, 2)]", "too many arguments"),
        ("[action: give(ale, 2]", "unfinished"),
        ("[action: give(ale, 2", "unfinished"),
        ("[action: stab(Ana)] [target: Ana]", "stab was left out: it isn't in allowed_actions"),
        ("[action: note(hi, [bram])]", "does not match"),
        (f"[action: note({'word ' * 300})]", "over 1,000 characters"),
        (f"[action: note(to={'[' * 450}{']' * 450})]", "note was left out"),
    ],
    ids=range(11),
)
def test_an_invalid_action_is_left_out_with_a_warning(tag, why):
    speech = read(f"Here. [action: wave] {tag}")

    assert (speech.text.strip(), speech.actions, speech.target) == ("Here.", [WAVE], "")
    [warning] = speech.warnings
    assert why in warning


@pytest.mark.parametrize(
    ("part", "why"),
    [
        ({"type": "whole"}, "properties.x.type"),
        ({"$ref": "other.json"}, "nothing is fetched"),
        ({"$ref": "#/$defs/loop"}, "refers to itself"),
        ({"pattern": "("}, "pattern is unusable"),
        ({"pattern": "(a{99}){99}"}, "repeat too much"),
        ({"patternProperties": {"a": {}}}, "patternProperties isn't supported"),
        ({"anyOf": [{}] * 300}, "over 200 parts"),
        ({"anyOf": [{"anyOf": [True] * 400}] * 3}, "over 1,000 objects"),
        ({"type": [[], *range(4_000)]}, "over 500 entries"),
        ({"description": "x" * 20_000}, "over 20,000 characters"),
    ],
)
def test_a_schema_that_cannot_be_used_is_refused_with_the_reason(part, why):
    schema = {"properties": {"x": part}}
    if part.get("$ref", "").startswith("#"):
        schema["$defs"] = {"loop": part}

    with pytest.raises(Invalid, match=why):
        require_usable([AllowedAction("give", "", schema)])


def test_a_slow_pattern_is_given_up():
    schema = {"properties": {"x": {"pattern": "^(a|aa)+$"}}}

    assert find_fault({"x": "a" * 90 + "!"}, schema) == "a pattern took too long"


def test_every_way_of_reading_a_reply_gives_the_same_actions(inn):
    line = {"allowed_actions": [GIVE, "wave"], "request_id": "1"}
    written = "Here. [action: give(gin)] [action: give(ale, 2)] [action: wave]"

    reply = inn.chat("marta", "Two ales.", reply=written, **line)

    assert (reply["text"], reply["action"], reply["actions"]) == ("Here.", "give", [TWO_ALES, WAVE])
    assert "'gin' is not one of" in reply["warnings"][0]
    assert "[action: give(item, count)] Hand something over; item is ale or bread" in inn.prompt
    turns = inn.caller.list(f"{inn.resource}turns/?conversation={reply['conversation']}")
    for same in (
        inn.chat("marta", "Two ales.", **line),
        turns[-1],
        inn.read_events()["events"][-1],
    ):
        assert same["actions"] == reply["actions"]

    again = {"conversation": reply["conversation"], "player_id": "ana"}
    inn.model.queue("Take them. [action: give(ale, 2)]")
    retried = inn.call("retry", **again, allowed_actions=[GIVE], situation="The bell rings.")
    assert retried["actions"] == [TWO_ALES]
    assert "The bell rings." in inn.prompt

    bad = {"name": "give", "parameters": {"type": "string"}}
    assert inn.post("retry", **again, allowed_actions=[bad]).status_code == 400
    refusal = inn.post("npcs/marta/chat", player_id="bo", text="Eels!", allowed_actions=[bad])
    assert list(refusal.json()["errors"]) == ["allowed_actions.0.parameters"]
    assert inn.caller.send("DELETE", inn.url + "players/bo").status_code == 404


def test_a_character_knows_the_game_in_a_chat_and_in_a_tick(start_game):
    game = start_game(state={"fields": {"time": {"value": "dusk", "shared": True}}})
    game.add_npc("marta")
    state = {
        "inventory": {"torch": 2, "dagger (hidden)": 1},
        "quests": {"Find the cat": "active", "Rob the inn (hidden)": "active"},
    }
    game.caller.ask("PATCH", game.url + "state?player_id=ana", state)
    game.chat("marta", "Hello.", player_id="bo")
    assert "torch" not in game.prompt

    reply = game.chat("marta", "My audition is tomorrow.")

    assert game.read_section(reply, "state") == (
        "Quests: Find the cat (active)\nYou can see that ana carries: torch x2"
    )
    assert "Time in the story: time dusk" in game.prompt
    game.model.queue("One for the road. [action: give(ale, 2)]")
    cues = {"situation": "The bell rings.", "game_time": "midnight", "allowed_actions": [GIVE]}
    ticks = (
        game.call("npcs/marta/tick", player_id="ana", elapsed_seconds=30, **cues) for _ in range(40)
    )
    spoken = next(tick for tick in ticks if tick["text"])
    assert (spoken["text"], spoken["actions"]) == ("One for the road.", [TWO_ALES])
    assert all(words in game.prompt for words in ("The bell rings.", "story: midnight", "torch"))
