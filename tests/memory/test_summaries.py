import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.interface import Failure, ModelError
from memory.gists import make_gist
from memory.models import Summary
from memory.summaries.blocks import SCENE_TURNS, find_cover
from memory.summaries.text import ROLL_UP_INSTRUCTIONS
from tests.game import in_thread
from tests.memory.claims import Reader
from tests.scripted import CutOff


def play(game, actions, start=0):
    """Play turns long enough to leave a small context soon, each with a name of its own."""
    scenery = "The mist drifts over the moor and the wind moves in the grass. " * 3
    return [
        game.do("walk on", reply=f"{scenery}You meet Name{number}x at the ford.")
        for number in range(start, start + actions)
    ]


def read_tree(game, query=""):
    return game.caller.ask("GET", f"/api/v1/summaries/tree/?adventure={game.id}{query}")


def change(game, summary, **changes):
    return game.caller.ask("PATCH", f"/api/v1/summaries/{summary['id']}/", changes)


@pytest.fixture
def game(game):
    game.configure(context_tokens=1000)
    return game


def test_a_gist_keeps_names_numbers_and_promises_and_drops_scenery():
    text = (
        "The mist drifts softly over the harbour. You promise Odile 40 crowns by dawn. "
        "Gulls wheel in the grey sky. She hides the ledger under the stairs."
    )

    assert make_gist(text) == (
        "You promise Odile 40 crowns by dawn. She hides the ledger under the stairs."
    )


@settings(derandomize=True)
@given(st.integers(0, 10_000_000))
def test_the_cover_has_no_gap_and_grows_finer_toward_now(end):
    cover = find_cover(end)

    edges = [0, *(block.end for block in cover)]
    assert [block.start for block in cover] == edges[:-1]
    assert end - edges[-1] < SCENE_TURNS
    assert [block.level for block in cover] == sorted((b.level for b in cover), reverse=True)
    assert len(cover) <= 40


@pytest.mark.parametrize("upkeep_runs", [True, False])
def test_the_summary_spans_the_story_with_or_without_upkeep(game, upkeep_runs):
    play(game, 40)
    if upkeep_runs:
        game.run_upkeep()

    reply = game.do("rest")

    game.check_spanned(reply)
    assert "Name0x" in game.read_section(reply, "summary")


def test_an_edit_is_withdrawn_at_once_and_only_its_ancestors_are_rebuilt(game):
    replies = play(game, 32)
    game.run_upkeep()
    before = dict(Summary.objects.values_list("pk", "level"))

    game.edit(replies[0]["turn_id"], "You promise Quillon 3 horses.")
    game.do("rest")
    assert "Name0x" not in game.prompt
    assert "Quillon" in game.prompt

    game.run_upkeep()
    rebuilt = Summary.objects.exclude(pk__in=before).values_list("level", "start")
    assert sorted(rebuilt) == [(1, 0), (2, 0)]
    assert Summary.objects.count() == len(before)


def test_a_correction_reaches_the_prompt_and_is_never_silently_overwritten(game):
    replies = play(game, 32)
    game.run_upkeep()
    scene = read_tree(game, "&level=2")["entries"][0]["summary"]

    change(game, scene, text="You swore to guard the Ember Crown.")
    game.run_upkeep()
    game.do("rest")
    assert "Ember Crown" in game.prompt

    game.erase(replies[1]["turn_id"])
    game.run_upkeep()
    game.do("rest")
    assert "Ember Crown" not in game.prompt
    assert [each["text"] for each in read_tree(game)["outdated"]] == [
        "You swore to guard the Ember Crown."
    ]


@pytest.mark.parametrize("layout", ["classic", "cached"])
@pytest.mark.parametrize(("actions", "context"), [(8, 8000), (8, 1000), (26, 1000)])
def test_a_correction_is_sent_whole_however_recent_its_turns(game, layout, actions, context):
    game.configure(layout=layout, context_tokens=context)
    play(game, actions)
    game.run_upkeep()
    words = "You swore to guard the Ember Crown. " + "It was a calm and quiet day. " * 12

    change(game, read_tree(game)["entries"][0]["summary"], text=words)
    reply = game.do("rest")

    assert game.prompt.count(words.strip()) == 1
    assert game.inspect(reply)["total_tokens"] <= context


def test_a_characters_corrected_summary_is_in_its_next_prompt_in_the_story_or_a_chat(inn):
    inn.configure(context_tokens=8000)
    play(inn, 8)
    inn.run_upkeep()
    summary = read_tree(inn, "&npc=marta")["entries"][0]["summary"]

    change(inn, summary, text="The stranger swore to guard the Ember Crown.")

    for ask in (inn.whisper, inn.chat):
        ask("marta", "Well?")
        assert "Ember Crown" in inn.prompt
    inn.whisper("ode", "Well?")
    assert "Ember Crown" not in inn.prompt


def test_the_inspector_says_which_corrections_had_no_room(game):
    play(game, 20)
    game.run_upkeep()
    for entry in read_tree(game)["entries"][:2]:
        change(game, entry["summary"], text=" ".join(f"Day {n} was calm." for n in range(200)))

    context = game.inspect(game.do("rest"))

    sent = [item["why"] for section in context["sections"] for item in section["items"]]
    assert "Scene 2, pinned, shortened to fit" in sent
    assert "no room of its own (Scene 1, pinned)" in [item["why"] for item in context["dropped"]]
    assert context["total_tokens"] <= 1000


def test_a_memory_names_the_correction_that_forgetting_it_would_take_out(game):
    play(game, 8)
    game.run_upkeep()
    change(game, read_tree(game)["entries"][0]["summary"], text="You swore an oath.")

    inside, after = (
        game.caller.ask("GET", f"/api/v1/memories/{game.memories()[position]['id']}/")
        for position in (2, 14)
    )

    assert inside["corrections_at_risk"] == ["The pinned summary of Scene 1 (Narrator)"]
    assert after["corrections_at_risk"] == []


def test_the_journal_finds_nothing_for_a_word_that_is_nowhere(game, embedder):
    game.do("pat the hound")
    play(game, 8)
    game.run_upkeep()

    for word in ("zeppelin", "giraffe", "volcano", "banana"):
        assert game.memories(search=word) == []
    assert [each["text"] for each in game.memories(search="puppy")] == ["pat the hound"]


def test_the_journal_opens_down_to_the_turns(game):
    play(game, 26)
    game.run_upkeep()

    assert [entry["title"] for entry in read_tree(game)["entries"]] == ["Chapter 1", "Scene 5"]
    assert len(read_tree(game, "&level=2")["entries"]) == 4
    scene = read_tree(game, "&level=1&start=12")["memories"]
    assert [memory["position"] for memory in scene] == list(range(12, 24))


def test_what_is_forgotten_leaves_the_summary_and_can_be_restored(game):
    play(game, 10)
    game.run_upkeep()
    [memory] = [each for each in game.memories() if "Name0x" in each["text"]]

    game.forget(memory)
    game.run_upkeep()
    assert "Name0x" not in read_tree(game)["entries"][0]["summary"]["text"]

    game.caller.ask("POST", f"/api/v1/memories/{memory['id']}/restore/")
    game.run_upkeep()
    assert "Name0x" in read_tree(game)["entries"][0]["summary"]["text"]


def test_a_models_claims_make_gists_and_summaries_in_few_calls(game, upkeep_model):
    reader = Reader(upkeep_model)
    reader.finds("Name0x at the ford", "The hero met Name0x.")
    upkeep_model.default = lambda prompt: (
        "**Summary:** The hero crossed the moor."
        if ROLL_UP_INSTRUCTIONS in prompt
        else reader.answer(prompt)
    )

    for number in range(50):
        play(game, 1, number)
        game.run_upkeep(lull=False)

    assert "The hero crossed the moor." in game.prompt
    assert read_tree(game, "&level=2")["entries"][0]["summary"]["text"] == "The hero met Name0x."
    assert read_tree(game, "&level=1")["memories"][2]["gist"] == "The hero met Name0x."
    assert len(upkeep_model.requests) <= 50 * 0.3
    assert all(request.background for request in upkeep_model.requests)


@pytest.mark.parametrize(
    "answer",
    [
        CutOff("SUMMARY: The hero crossed"),
        ModelError(Failure.UNAVAILABLE, "Down."),
        "I'm sorry, but the hero can't be summarized.",
    ],
)
def test_a_bad_answer_is_never_stored(game, upkeep_model, answer):
    upkeep_model.default = answer
    play(game, 26)

    game.run_upkeep()

    assert Summary.objects.filter(level=2).exists()
    assert not Summary.objects.filter(by_model=True).exists()
    assert not Summary.objects.filter(text__contains="hero").exists()
    assert "Name0x" in Summary.objects.get(level=1, start=0).text


def test_a_scene_too_long_for_the_upkeep_models_window_is_summarized_without_it(game, upkeep_model):
    upkeep_model.window_tokens = 300
    play(game, 8)

    game.run_upkeep()

    assert "Name0x" in Summary.objects.get().text
    assert not upkeep_model.requests


def test_a_scene_that_is_undone_while_it_is_read_gets_no_summary(game, upkeep_model):
    play(game, 7)

    def undo_meanwhile(prompt):
        in_thread(lambda: [game.undo(), game.undo()])
        return "SUMMARY: Too late."

    upkeep_model.queue(undo_meanwhile)
    game.run_upkeep()

    assert not Summary.objects.exists()


def test_the_cached_layout_mostly_repeats_the_start_of_the_last_prompt(game):
    game.configure(layout="cached", context_tokens=2000)
    for number in range(45):
        play(game, 1, number)
        game.run_upkeep()

    pairs = list(zip(game.model.prompts[25:], game.model.prompts[26:], strict=False))
    kept = [new.startswith(re.split("Memories:|Game State:", old)[0]) for old, new in pairs]
    assert sum(kept) >= len(pairs) * 0.7
    assert [part.cache for part in game.model.requests[-1].parts].count(True) == 2


def test_without_a_model_an_event_outlasts_the_routine_around_it(game):
    game.do("bury the silver key among the roots of the old oak behind the mill")
    for name in ["Marta", "Ode", "Bram", "Ilsa", "Corvin", "Yara"] * 4:
        game.do("walk on", reply=f'"We must leave before dawn," says {name}.')
    game.run_upkeep()

    chapter = read_tree(game)["entries"][0]["summary"]

    assert chapter["title"] == "Chapter 1"
    assert "silver key" in chapter["text"]


def test_a_roll_up_that_finishes_after_an_edit_is_dropped(game, upkeep_model):
    replies = play(game, 26)

    def edit_meanwhile(prompt):
        if ROLL_UP_INSTRUCTIONS in prompt and "Name0x" in prompt:
            in_thread(lambda: game.edit(replies[0]["turn_id"], "You promise Quillon 3 horses."))
            return "Too late."
        return "In time."

    upkeep_model.default = edit_meanwhile
    game.run_upkeep()

    assert Summary.objects.get(level=2).text == "In time."


def test_without_a_model_a_summary_keeps_events_and_no_aside_or_bare_emote(game):
    events = ["The mayor was arrested for selling slaves.", "Odile stole the crown from the abbey."]
    for event in events:
        game.act("say", "*narrows eyes*", reply=f"Rain falls softly. {event}")
        game.act("say", "((OOC: I must leave at ten, my cat Biscuit died))", reply="Time passes.")
    play(game, 4)
    game.run_upkeep()

    summary = Summary.objects.get().text
    assert "narrows" not in summary
    assert "Biscuit" not in summary
    assert all(event in summary for event in events)
