"""Running one hook, and the pure rules round it."""

import json
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adventures.scripts import cards, limits
from adventures.scripts.changes import apply_changes, list_changes
from adventures.scripts.runner import run_hook
from adventures.scripts.saved import Saved
from adventures.scripts.story_text import find_printed_lines, read_action, write_action
from adventures.scripts.values import HookCall, ScriptCard, Texts

VALUES = st.recursive(
    st.sampled_from([None, True, 1, 2, "a"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.sampled_from("abc"), VALUES)


def run(source, hook="input", text="Hi.", **given):
    return run_hook(Texts(**{hook: source}), HookCall(hook, text, **given))


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("for (;;) {}", "more than 2 seconds"),
        ("for (const all = []; ; ) all.push(new ArrayBuffer(2 ** 20))", "more than 64 MB"),
        ("(function down() { down() })()", "call stack"),
        ("[].reverse.call({length: 2 ** 53 - 1})", "more than 2 seconds"),
        ("({text: 'x'.repeat(5e6)})", "larger than 4 MB"),
        ("state.all = 'x'.repeat(1.1e6)", "`state` is larger"),
        ("state = 7", "must be an object"),
        ("({text: 'x'.repeat(20001)})", "longer than 20,000"),
        ("({text: ''})", "empty text"),
        ("for (let n = 0; n < 5001; n++) storyCards.push({})", "5,000 story cards"),
        ("hearsay.propose({luck: 1})", "no such part"),
        ("throw 'Odd.\\n at <input>:' + '9'.repeat(4400)", "Odd."),
        ("removeStoryCard(3)", "no story card at index 3"),
    ],
)
def test_a_run_that_passes_a_limit_changes_nothing(monkeypatch, source, why):
    if "seconds" in why:
        monkeypatch.setattr(limits, "KILL_SECONDS", 0.3)

    result = run(f"state.kept = 2; {source}", state={"kept": 1})

    assert why in result.error.message
    assert (result.text, result.state, list(result.cards)) == ("Hi.", {"kept": 1}, [])


def test_a_run_finds_nothing_of_the_last_and_no_way_out():
    run("globalThis.left = 1; Array.prototype.left = 1")

    names = ["left", "[].left", "std", "os", "require", "process", "fetch"]
    assert run(f"text = [{', '.join(f'typeof {name}' for name in names)}].join()").text == ",".join(
        ["undefined"] * len(names)
    )


def test_results_take_each_form_that_ai_dungeon_allows():
    assert run("text = 'Bye.'; stop = true; void 0").stop
    assert run("text = 'Bye.'; void 0").text == "Bye."
    assert run("({text: 'stop'})").stop
    assert not run("({text})", text="stop").stop
    assert run("sandboxConsole.log(1)").log == ["1"]
    assert run("state.last = 'Bye.'").text == "Hi."
    assert run("({text: ''})", "context").text == "Hi."
    assert run("({text: 'a' + '😀'[0] + '\\0'})").text == "a"
    rolls = [run("text = Math.random()", seed=seed).text for seed in "aab"]
    assert rolls[0] == rolls[1] != rolls[2]
    result = run(
        """
        log(addStoryCard("k"), addStoryCard("n", "E", "T", "N", "D", {returnCard: true}).title);
        updateWorldEntry(0, "k", "New");
        """,
        cards=[ScriptCard(id="1", keys="k", title="K")],
    )
    assert result.log == ["false N"]
    assert result.card_changes.updated == (ScriptCard(id="1", keys="k", title="K", entry="New"),)


@given(OBJECTS, OBJECTS)
@settings(deadline=None)
def test_changes_make_one_object_of_another_exactly(old, new):
    made = deepcopy(old)
    apply_changes(made, json.loads(json.dumps(list_changes(old, new))))
    assert json.dumps(made) == json.dumps(new)


def test_a_small_change_to_a_large_state_is_small():
    old = {"log": list(range(1_000)), "hero": {"hp": 3, "name": "x" * 1_000}}
    new = {"log": list(range(1, 1_001)), "hero": old["hero"] | {"hp": 2}}
    assert list_changes(old, new) == [[["log", 0]], [["log", 999], 1_000], [["hero", "hp"], 2]]


def test_changes_are_never_much_larger_than_the_state():
    old, new = ({"map": {"k" * 1_000: [cell] * 1_000}} for cell in (0, 1))
    assert list_changes(old, new) == [[["map"], new["map"]]]


@given(st.lists(st.lists(st.sampled_from("abcdxyz"), unique=True), max_size=3))
@settings(deadline=None, max_examples=50)
def test_cards_keep_whatever_order_a_script_leaves(orders):
    originals = {n: cards.Original(ScriptCard(id=n), 0, True, False) for n in "abcd"}
    saved = Saved()
    for order in orders:
        left = [ScriptCard(id=n, entry=str(order.index(n) % 2 or "")) for n in order]
        saved = cards.save_cards(originals, saved, left)
        assert cards.list_cards(originals, saved) == left


@pytest.mark.parametrize(
    ("mode", "typed", "name", "shown", "changed"),
    [
        ("do", "I open my door", None, "\n> You open your door.\n", ("do", "You open your gate.")),
        ("do", "#kick door", "Ana", "\n> Ana #kick door\n", ("do", "#kick gate")),
        ("say", "A door!", None, '\n> You say "A door!"\n', ("say", "A gate!")),
        ("story", "A door.", None, "A door.", ("story", "A gate.")),
    ],
)
def test_an_action_is_worded_as_in_ai_dungeon_and_read_back(mode, typed, name, shown, changed):
    assert write_action(mode, typed, name) == shown
    assert read_action(mode, shown.replace("door", "gate"), name) == changed
    assert read_action(mode, "\n[You roll 4.]\n", name) == ("story", "[You roll 4.]")


def test_the_lines_that_a_script_added_are_told_from_those_that_it_touched():
    text = "*** HP 3/9 ***\nA tiger leaps out.\n\n门开了。\n-----\n生命值：3\n[A cat]"
    assert find_printed_lines(text, "A cat leaps out.\n\n门慢慢开了。") == [0, 4, 5, 6]
