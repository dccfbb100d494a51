"""What the `cached` layout keeps the same from one prompt to the next, and reading it ahead."""

from types import SimpleNamespace

import pytest

from adventures.play import read_ahead
from tests.scripted import join_prompt

LONG_REPLY = "The rain goes on, and the shutters rattle in the wind from the sea. " * 5


@pytest.fixture
def read(inn, monkeypatch):
    """The story's model is a small built-in one. Holds what it was last asked to read ahead."""
    prompts = []

    def take(requests):
        prompts[:] = map(join_prompt, requests)

    inn.model.small = inn.model.built_in = True
    backend = SimpleNamespace(read_ahead=take)
    monkeypatch.setattr(read_ahead, "get_built_in_backend", lambda: backend)
    monkeypatch.setattr(read_ahead, "is_any_loaded", lambda: True)
    return prompts


def count_unread(prompt, read):
    """Return how many characters follow the longest start that it shares with any of `read`."""
    pairs = (enumerate(zip(prompt, f"{each}\0", strict=False)) for each in read)
    return len(prompt) - max(next(n for n, (a, b) in each if a != b) for each in pairs)


def test_a_change_of_state_or_scene_leaves_the_story_so_far_in_place(inn):
    inn.do("wait", reply='A coin! <state>{"inventory":{"coin":1}}</state>')
    before = inn.prompt

    inn.do("go to the bakery")

    assert "Inventory: coin" in inn.prompt
    assert count_unread(inn.prompt, [before]) < len(inn.prompt.partition("at the gate.")[2])


def test_preparing_reads_the_opening_for_everyone_present_and_stores_no_turn(inn, read):
    inn.call("prepare")

    assert [each.split()[:3] for each in read[1:]] == [
        ["You", "are", "Marta:"],
        ["You", "are", "Ode:"],
    ]
    assert "You stand at the gate." in read[0]
    assert len(inn.turns) == 1
    assert not inn.model.requests


def test_an_action_adds_little_to_what_was_read_ahead_even_when_the_window_jumps(inn, read):
    inn.call("prepare")
    for number in range(30):
        was_read = list(read)
        inn.act("say", f"Number {number}.", to=[None, "marta"][number % 2], reply=LONG_REPLY)

        assert count_unread(inn.prompt, was_read) < 600
    assert "Story Summary:" in inn.prompt


def test_a_whisper_is_read_ahead_only_for_its_hearer_who_comes_first(inn, read):
    inn.whisper("marta", "I took the ledger.")

    assert ["ledger" in each for each in read] == [True, False, False]


def test_a_failure_to_read_ahead_does_not_fail_the_reply(inn, read, monkeypatch):
    monkeypatch.setattr(read_ahead, "get_built_in_backend", lambda: 1 / 0)

    assert inn.do("wait", reply="Rain.")["text"] == "Rain."


def test_a_small_built_in_model_gets_only_the_best_card(inn, read):
    for rank in range(4):
        inn.add_card(["bell"], f"Bell fact {rank}.", priority=rank)

    reply = inn.do("ring the bell")

    assert inn.read_section(reply, "lore") == "Bell fact 3."
    assert len(inn.inspect(reply)["dropped"]) == 3
