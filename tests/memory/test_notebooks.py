from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memory.models import Mind, Note
from memory.notebooks.prompt_sections import read_notebooks
from memory.scope import Scope
from tests.game import in_thread
from tests.memory.claims import Reader
from tests.memory.notebooks import Keeper, meet
from turns.models import Job, Player


@pytest.fixture
def mara(game):
    return meet(game)


@pytest.fixture
def reader(upkeep_model):
    return Reader(upkeep_model)


def test_with_no_model_each_turn_is_sorted_after_its_reply(game, mara):
    mara.tell("My name is Ana.", "I buried the ledger in Oxbow at dawn.")
    mara.tell("Hm.", reply="I grew up in Fenwick. Will you stay?")
    game.run_upkeep(lull=False)

    [fact] = mara.list_lines("to_sort")
    assert fact["text"] == "ana: My name is Ana."
    assert fact["turns"] == [mara.find_memory("My name")["turn"]]
    assert mara.read("recent") == ["ana: I buried the ledger in Oxbow at dawn."]
    assert mara.read("self") == ["Mara: I grew up in Fenwick."]
    assert "Ana" in game.read_section(mara.tell("Well?"), "notebook_to_sort")


def test_recent_keeps_once_what_was_said_twice(game, mara):
    mara.tell(*["I buried the ledger in Oxbow."] * 2, "Hm.", "Hm.", "Hm.")
    game.run_upkeep()

    assert mara.read("recent").count("ana: I buried the ledger in Oxbow.") == 1


def test_a_fact_is_found_in_a_long_message(game, mara):
    mara.tell("I am allergic to quinces. " + "The road was long and the day was grey. " * 20)
    game.run_upkeep()

    assert mara.read("to_sort") == ["ana: I am allergic to quinces."]


def test_even_a_short_talk_is_filed_after_eighteen_hours_and_then_all_is_quiet(game, mara):
    mara.tell("My sister is called Ida.")
    game.run_upkeep()
    filing = Job.objects.get()
    assert timedelta(hours=17) < filing.due_at - timezone.now() <= timedelta(hours=18)
    assert game.caller.ask("GET", f"{game.url}upkeep")["pending"] == 0

    mara.wait_for_filing()

    assert mara.read("long_term") == ["ana: My sister is called Ida."]
    assert mara.read("to_sort") == []
    assert mara.read("self") == ["You have only just met them."]
    assert not Job.objects.exists()


def test_a_correction_supersedes_a_fact_until_it_is_undone(game, mara):
    mara.tell("My name is Ana.", "I am allergic to figs.", "I am allergic to figs!")
    mara.wait_for_filing()
    chat = mara.tell("Actually, my name is Bea.")["conversation"]
    mara.wait_for_filing()
    assert mara.read("long_term") == [
        "ana: I am allergic to figs!",
        "ana: Actually, my name is Bea.",
    ]

    game.undo(conversation=chat)

    assert mara.read("long_term") == ["ana: My name is Ana.", "ana: I am allergic to figs!"]


def test_forgetting_one_turn_takes_only_its_lines_and_the_rest_is_rebuilt(game, mara):
    mara.tell("I am allergic to quinces.", "I live in Oakford.")
    mara.wait_for_filing()
    assert mara.has_noted("their home")

    game.forget(mara.find_memory("Oakford"))
    assert not mara.has_noted("Oakford")
    assert not mara.has_noted("their home")

    game.run_upkeep()
    assert mara.read("long_term") == ["ana: I am allergic to quinces."]
    assert mara.read("self") == ["You have only just met them."]


def test_an_edited_turn_is_sorted_again_and_its_old_words_are_deleted(game, mara):
    game.whisper("mara", "I am allergic to quinces.")
    mara.wait_for_filing()

    game.edit(mara.find_memory("quinces")["turn"], "I am allergic to plums.")
    game.run_upkeep()

    assert mara.read("to_sort", player_id=None) == [
        "Player (whispering to Mara): I am allergic to plums."
    ]
    assert not Note.objects.filter(text__contains="quinces").exists()


def test_long_term_keeps_to_its_share_and_the_overflow_is_looked_up(game, mara):
    game.configure(context_tokens=1_000)
    mara.tell("I am allergic to quinces.", "My name is Ana.")
    mara.tell(*(f"My sister is called Ida{letter * 9}." for letter in "abcdefghijkl"))
    mara.wait_for_filing()

    standing = [line["text"] for line in mara.list_lines("long_term") if not line["shelved"]]
    assert "ana: My name is Ana." in standing
    assert "ana: I am allergic to quinces." not in standing

    game.configure(context_tokens=4_000)
    assert "quinces" in game.read_section(mara.tell("Any quince?"), "notebook_experiences")


def test_an_experience_is_in_the_prompt_only_when_the_talk_turns_to_it(game, mara):
    mara.tell_and_sort("I buried the ledger in Oxbow at dawn.")
    mara.tell_and_sort("Hm.", "Hm.", "The miller drowned last night.")
    assert mara.read("recent") == ["ana: The miller drowned last night."]

    assert game.read_section(mara.tell("Fine weather."), "notebook_experiences") == ""
    assert "Oxbow" in game.read_section(mara.tell("And the ledger?"), "notebook_experiences")


def test_a_group_has_its_own_notes_and_a_players_words_follow_them_out_of_it(game, mara):
    mara.tell("I am allergic to quinces.")
    mara.tell("I am allergic to plums.", group="inn")
    mara.tell(
        "I am allergic to figs. I promise to bring Tom the boat.", player_id="bo", group="inn"
    )
    mara.wait_for_filing()

    in_group = mara.tell("Well?", group="inn")
    assert "quinces" not in game.prompt
    assert game.read_section(in_group, "notebook_long_term") == "- ana: I am allergic to plums."
    assert "bo: I am allergic to figs." in game.read_section(in_group, "notebook_others")

    assert mara.read("long_term") == [
        "ana: I am allergic to quinces.",
        "ana: I am allergic to plums.",
    ]
    assert not any(word in mara.ask() or mara.has_noted(word) for word in ("figs", "boat"))
    assert mara.has_noted("boat", group="inn")


def test_rumors_glimpses_and_the_words_of_others_are_no_facts_about_a_player(game, mara):
    game.add_npc("guard")
    game.link("mara", "guard")
    game.whisper("mara", "I am allergic to quinces.", reply="I am allergic to eels.")
    game.call(
        "npcs/mara/observe",
        player_id="ana",
        events=[{"speaker": "Tom", "text": "I am allergic to figs."}],
    )
    mara.wait_for_filing()

    assert mara.read("long_term", player_id=None) == [
        "Player (whispering to Mara): I am allergic to quinces."
    ]
    assert mara.read("long_term") == []
    assert Keeper(game, "guard").read(player_id=None) == []
    assert not Note.objects.filter(thread__mind__is_narrator=True).exists()


@pytest.mark.parametrize("answer", ["What a lovely chat!", "Sorry, I can't help with that."])
def test_a_useless_answer_leaves_the_work_to_the_rules(mara, upkeep_model, answer):
    upkeep_model.default = answer

    mara.tell("I am allergic to quinces.")
    mara.wait_for_filing()

    assert mara.read("long_term") == ["ana: I am allergic to quinces."]
    assert not mara.has_noted(answer)


def test_a_model_updates_self_and_undo_takes_that_back(game, mara, upkeep_model):
    upkeep_model.default = "SELF: You find them fickle."
    chat = mara.tell("I am allergic to quinces.", "I am allergic to plums.")["conversation"]
    mara.wait_for_filing()
    assert mara.read("self") == ["You find them fickle."]

    game.undo(conversation=chat)

    assert mara.read("long_term") == ["ana: I am allergic to quinces."]
    assert mara.read("self") == []


def test_no_upkeep_call_mixes_audiences(mara, upkeep_model):
    mara.tell("I am allergic to quinces.")
    mara.tell("I am allergic to plums.", group="inn")
    mara.tell("I am allergic to figs.", player_id="bo")

    mara.wait_for_filing()

    counts = {sum(w in each for w in ("quinces", "plums", "figs")) for each in upkeep_model.prompts}
    assert max(counts) == 1


def test_a_turn_forgotten_while_the_model_reads_leaves_no_line(game, mara, reader):
    mara.tell("I am allergic to quinces.", "I am allergic to plums.", "Hm.", "Hm.", "Hm.")
    memory = mara.find_memory("quinces")
    reader.finds("quinces", "Ana can't eat quinces.", "fact")
    reader.finds("plums", "Ana can't eat plums.", "fact")
    reader.finds("plums", "Ana spoke of plums after quinces.", if_shown="quinces")

    def forget_meanwhile(prompt):
        in_thread(lambda: game.forget(memory))
        return reader.answer(prompt)

    reader.model.queue(forget_meanwhile)
    game.run_upkeep()

    assert not Note.objects.filter(text__contains="quinces").exists()
    assert mara.read("to_sort") == ["Ana can't eat plums."]


def test_a_fork_has_notebooks_of_its_own(game, mara):
    mara.tell_and_sort("I am allergic to quinces.", "I am allergic to plums.")
    copy = Keeper(game.fork())

    game.forget(mara.find_memory("quinces"))
    copy.wait_for_filing()

    assert copy.read("long_term") == [
        "ana: I am allergic to quinces.",
        "ana: I am allergic to plums.",
    ]


@pytest.mark.parametrize("tokens", [0, 20, 60, 200])
def test_the_notebooks_keep_to_their_tokens_in_one_query(mara, tokens):
    mara.tell_and_sort("Remember that I hate eels.", "My name is Ana. I buried gold in Oxbow.")
    mara.tell_and_sort("I grew up in a fishing village.")
    player = Player.objects.get(external_id="ana")
    scope = Scope.alone_with(Mind.objects.get(is_narrator=False), player)

    with CaptureQueriesContext(connection) as queries:
        sections = read_notebooks(scope, player, "Where is the gold?", tokens=tokens)

    assert len(queries) == 1
    assert tokens / 3 <= sum(section.tokens for section in sections) + 10 <= tokens + 10
