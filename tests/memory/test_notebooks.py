from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memory.models import Mind, Note
from memory.notebooks.prompt_sections import read_notebooks
from memory.scope import Scope
from tests.game import in_thread
from tests.memory.notebooks import Keeper, meet
from turns.models import Job, Player


@pytest.fixture
def mara(game):
    return meet(game)


def answer_sorting(model, answer):
    model.default = lambda prompt: answer if "FACT 3" in prompt else "Nothing much."


def test_ten_messages_are_sorted_and_fewer_wait(game, mara):
    mara.tell("My name is Ana.", "I buried the ledger in Oxbow at dawn.", "Hm.", "Hm.")
    game.run_upkeep()
    assert mara.read() == []

    mara.tell("Hm.", reply="I grew up in Fenwick. Will you stay?")
    game.run_upkeep()

    [fact] = mara.list_lines("to_sort")
    assert fact["text"] == "Their name is Ana."
    assert fact["turns"] == [mara.find_memory("My name")["turn"]]
    assert "ana: I buried the ledger in Oxbow at dawn." in mara.read("experiences")
    assert mara.read("self") == ['You said: "I grew up in Fenwick."']
    assert "Left open: Mara: Will you stay?" in mara.read("recent")
    assert "Ana" in game.read_section(mara.tell("Well?"), "notebook_to_sort")


def test_recent_keeps_once_what_was_said_twice(game, mara):
    mara.tell(*["I buried the ledger in Oxbow."] * 2, "Hm.", "Hm.", "Hm.")
    game.run_upkeep()

    assert mara.read("recent").count("ana: I buried the ledger in Oxbow.") == 1


def test_long_messages_are_sorted_before_they_leave_a_small_context(game, mara):
    game.configure(context_tokens=1_000)

    mara.tell("I love quinces. " + "The road was long and the day was grey. " * 20)
    game.run_upkeep()

    assert mara.read("to_sort") == ["They love quinces."]


def test_even_a_short_talk_is_filed_after_eighteen_hours_and_then_all_is_quiet(game, mara):
    mara.tell("My sister is called Ida.")
    game.run_upkeep()
    filing = Job.objects.get()
    assert timedelta(hours=17) < filing.due_at - timezone.now() <= timedelta(hours=18)
    assert game.caller.ask("GET", f"{game.url}upkeep")["pending"] == 0

    mara.wait_for_filing()

    assert mara.read("long_term") == ["Their sister is called Ida."]
    assert mara.read("to_sort") == []
    assert mara.read("self") == ["You have only just met them. They have told you of their family."]
    assert not Job.objects.exists()


def test_a_correction_supersedes_a_fact_until_it_is_undone(game, mara):
    mara.tell("My name is Ana.", "I love tea.", "I really love tea!")
    mara.wait_for_filing()
    chat = mara.tell("Actually, my name is Bea.")["conversation"]
    mara.wait_for_filing()
    assert mara.read("long_term") == ["They love tea.", "Their name is Bea."]

    game.undo(conversation=chat)

    assert mara.read("long_term") == ["Their name is Ana.", "They love tea."]


def test_forgetting_one_turn_takes_only_its_lines_and_the_rest_is_rebuilt(game, mara):
    mara.tell("I love quinces.", "My sister is called Ida.")
    mara.wait_for_filing()

    game.forget(mara.find_memory("Ida"))
    assert not mara.has_noted("Ida")
    assert not mara.has_noted("family")

    game.run_upkeep()
    assert mara.read("long_term") == ["They love quinces."]
    assert mara.read("self") == ["You have only just met them."]
    assert any("quinces" in line for line in mara.read("recent"))


def test_an_edited_turn_is_sorted_again_and_its_old_words_are_deleted(game, mara):
    game.whisper("mara", "I love quinces.")
    mara.wait_for_filing()

    game.edit(mara.find_memory("quinces")["turn"], "I love plums.")
    game.run_upkeep()

    assert mara.read("to_sort", player_id=None) == ["They love plums."]
    assert not Note.objects.filter(text__contains="quinces").exists()


def test_long_term_keeps_to_its_share_and_the_overflow_is_looked_up(game, mara):
    game.configure(context_tokens=1_000)
    mara.tell("I love quinces.", "My name is Ana.")
    mara.tell(" ".join(f"I love pudding{letter * 9}." for letter in "abcdefghijkl"))
    mara.wait_for_filing()

    standing = [line["text"] for line in mara.list_lines("long_term") if not line["shelved"]]
    assert "Their name is Ana." in standing
    assert "They love quinces." not in standing

    game.configure(context_tokens=4_000)
    assert "quinces" in game.read_section(mara.tell("Any quince?"), "notebook_experiences")


def test_an_experience_is_in_the_prompt_only_when_the_talk_turns_to_it(game, mara):
    mara.tell_and_sort("I buried the ledger in Oxbow at dawn.")

    assert game.read_section(mara.tell("Fine weather."), "notebook_experiences") == ""
    assert "Oxbow" in game.read_section(mara.tell("And the ledger?"), "notebook_experiences")


def test_a_group_has_its_own_notes_and_a_players_words_follow_them_out_of_it(game, mara):
    mara.tell("I love quinces.")
    mara.tell("I love plums.", group="inn")
    mara.tell("I love figs. I promise to bring Tom the boat.", player_id="bo", group="inn")
    mara.wait_for_filing()

    in_group = mara.tell("Well?", group="inn")
    assert "quinces" not in game.prompt
    assert game.read_section(in_group, "notebook_long_term") == "- They love plums."
    assert "bo: They love figs." in game.read_section(in_group, "notebook_others")

    assert mara.read("long_term") == ["They love quinces.", "They love plums."]
    assert not any(word in mara.ask() or mara.has_noted(word) for word in ("figs", "boat"))
    assert mara.has_noted("boat", group="inn")


def test_rumors_glimpses_and_the_words_of_others_are_no_facts_about_a_player(game, mara):
    game.add_npc("guard")
    game.link("mara", "guard")
    game.whisper("mara", "I love quinces.", reply="I love eels.")
    game.call(
        "npcs/mara/observe", player_id="ana", events=[{"speaker": "Tom", "text": "I love figs."}]
    )
    mara.wait_for_filing()

    assert mara.read("long_term", player_id=None) == ["They love quinces."]
    assert mara.read("long_term") == []
    assert Keeper(game, "guard").read(player_id=None) == []
    assert not Note.objects.filter(thread__mind__is_narrator=True).exists()


def test_a_model_writes_the_lines_but_only_a_players_own_words_become_facts(mara, upkeep_model):
    answer_sorting(
        upkeep_model,
        "Here you go:\n"
        "**FACT 1:** Plays the hurdy-gurdy at fairs\n"
        "FACT 2: Is a smuggler\n"
        "FACT 3: Is a smuggler\n"
        "FACT 5: Can swim\n"
        "FACT 7: Was born in Oxbow\n"
        "FACT 1: Owns a castle\n"
        "FACT 99: Can fly\n"
        "- EXPERIENCE 1 (4): Ana spoke of playing at fairs\n"
        "EXPERIENCE 3 (2): Ana admitted to being a smuggler\n"
        "RECENT: Music.\nOPEN: none",
    )
    mara.tell("At fairs I play the hurdy-gurdy.", reply="You are a smuggler, surely.")
    mara.tell("Yes, if you like.", "I can't swim.", "Was I born in Oxbow?", "Hm.")
    mara.game.run_upkeep()

    assert mara.read("to_sort") == ["Plays the hurdy-gurdy at fairs"]
    first, second = mara.list_lines("experiences")
    assert (first["text"], first["importance"]) == ("Ana spoke of playing at fairs", 0.8)
    assert second["text"] == "ana: Yes, if you like."
    assert mara.read("recent") == ["Music."]


@pytest.mark.parametrize("answer", ["What a lovely chat!", "Sorry, I can't help with that."])
def test_a_useless_answer_leaves_the_work_to_the_rules(mara, upkeep_model, answer):
    upkeep_model.default = answer

    mara.tell("I love quinces.")
    mara.wait_for_filing()

    assert mara.read("long_term") == ["They love quinces."]
    assert not mara.has_noted(answer)


def test_a_model_merges_facts_and_updates_self_and_undo_parts_them(game, mara, upkeep_model):
    upkeep_model.default = "2 REPLACES 1\n9 REPLACES 1\nSELF: You find them fickle."
    chat = mara.tell("I love tea.", "I prefer coffee now.")["conversation"]
    mara.wait_for_filing()
    assert mara.read("long_term") == ["They prefer coffee now."]
    assert mara.read("self") == ["You find them fickle."]

    game.undo(conversation=chat)

    assert mara.read("long_term") == ["They love tea."]
    assert mara.read("self") == []


def test_no_upkeep_call_mixes_audiences(mara, upkeep_model):
    mara.tell("I love quinces.")
    mara.tell("I love plums.", group="inn")
    mara.tell("I love figs.", player_id="bo")

    mara.wait_for_filing()

    counts = {sum(w in each for w in ("quinces", "plums", "figs")) for each in upkeep_model.prompts}
    assert max(counts) == 1


def test_a_turn_forgotten_while_the_model_sorts_leaves_no_line(game, mara, upkeep_model):
    mara.tell("I love quinces.", "I love plums.", "Hm.", "Hm.", "Hm.")
    memory = mara.find_memory("quinces")

    def forget_meanwhile(prompt):
        in_thread(lambda: game.forget(memory))
        return "RECENT: They spoke of quinces."

    upkeep_model.default = lambda prompt: forget_meanwhile(prompt) if "FACT 3" in prompt else "Hm."
    game.run_upkeep()

    assert not mara.has_noted("quinces")
    assert mara.read("to_sort") == ["They love plums."]


def test_a_fork_has_notebooks_of_its_own(game, mara):
    mara.tell_and_sort("I love quinces.", "I love plums.")
    copy = Keeper(game.fork())

    game.forget(mara.find_memory("quinces"))
    copy.wait_for_filing()

    assert copy.read("long_term") == ["They love quinces.", "They love plums."]


@pytest.mark.parametrize("tokens", [0, 20, 60, 200])
def test_the_notebooks_keep_to_their_tokens_in_one_query(mara, tokens):
    mara.tell_and_sort("Remember that I hate eels.", "My name is Ana. I buried gold in Oxbow.")
    player = Player.objects.get(external_id="ana")
    scope = Scope.alone_with(Mind.objects.get(is_narrator=False), player)

    with CaptureQueriesContext(connection) as queries:
        sections = read_notebooks(scope, player, "Where is the gold?", tokens=tokens)

    assert len(queries) == 1
    assert tokens / 3 <= sum(section.tokens for section in sections) + 10 <= tokens + 10
