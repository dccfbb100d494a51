import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models import Memory, Mind
from memory.recall.search import MAX_HITS, Cue, recall
from memory.scope import Scope
from tests.memory.recalling import SMALL_TALK, Listener
from turns.models import Player

BURIED = "I buried the silver key under the oak."


@pytest.fixture
def mara(game):
    return Listener(game)


def recall_as_narrator(game, text):
    scope = Scope.in_public(Mind.objects.get(adventure=game.id, is_narrator=True))
    return " ".join(hit.memory.text for hit in recall(scope, Cue(text), limit=10))


def test_keywords_find_a_memory_before_any_job_has_run(mara):
    mara.hear_apart("The inn has new beds.", BURIED)

    hit, *_ = mara.find("Who buries keys?")

    assert hit.memory.text == BURIED
    assert hit.why.startswith('keywords "buries", "keys"')
    assert hit.score == pytest.approx(sum(hit.parts.values()))


@pytest.mark.parametrize(
    ("told", "other", "question"),
    [
        ("我把银钥匙埋在老橡树下。", "我今天在市场买了鱼。", "钥匙在哪里？"),
        ("銀の鍵を樫の木の下に埋めた。", "今日は市場で魚を買った。", "鍵はどこですか"),
        ("ランタンをなくした。", "タオルをあらった。", "ランタンはどこ？"),
        ("Я спрятал ключ под дубом.", "Я купил рыбу.", "Где КЛЮЧ?"),
    ],
)
def test_keywords_work_in_any_script(mara, embedder, told, other, question):
    mara.hear_apart(told, other)
    mara.game.run_upkeep()

    assert mara.recall(question)[0] == told


@pytest.mark.parametrize("text", ["", " ", "?!", "the of and", "' OR 1=1 --", "on 39 May 2024"])
def test_a_cue_with_nothing_to_go_on_finds_nothing(mara, embedder, text):
    mara.hear(BURIED)
    mara.game.run_upkeep()

    assert mara.recall(text, for_prompt=True) == []


def test_a_mind_with_no_memories_recalls_nothing(mara):
    assert mara.recall("key") == []


def test_a_detail_at_the_end_of_a_long_turn_is_found(mara):
    tale = "The caravan plods on through dust. " * 560 + "The vault opens to the word marmalade."
    mara.hear_apart(tale, "The word is out.", "The shop opens late.")

    assert mara.recall("Which word opens the vault?")[0] == tale


def test_an_answer_comes_back_with_its_question(mara):
    mara.hear(*SMALL_TALK, "What is your horse called?", "Biscuit.", *SMALL_TALK)

    _, answer, *_ = mara.find("the horse")

    assert (answer.memory.text, answer.why) == ("Biscuit.", "next to a match")


def test_a_named_speaker_comes_first(mara):
    mara.hear_apart("I like plums.", speaker="Old Ann")
    mara.hear_apart("I like figs.", speaker="Bob")

    assert mara.recall("What does Ann like?")[0] == "I like plums."
    assert mara.recall("What does bob like?")[0] == "I like figs."
    assert mara.recall("the old mill") == []


def test_a_named_date_comes_first(mara):
    mara.hear_apart("I sold a goat.", on="2023-05-08")
    mara.hear_apart("I sold a cart.", on="2023-09-08")

    assert mara.recall("What was sold in May 2023?")[0] == "I sold a goat."


@pytest.mark.parametrize(
    "scene",
    [
        {"context": "The path winds down. You arrive back at Miller's Pond."},
        {"place": "miller's pond"},
        {"people": ("Wren",)},
    ],
)
def test_coming_back_recalls_what_happened_there(mara, embedder, scene):
    mara.hear(*SMALL_TALK, "You reach Miller's Pond.")
    mara.hear(BURIED, speaker="Wren", place="Miller's Pond")
    mara.hear(*SMALL_TALK, *(f"You look around room {number}." for number in range(40)))
    mara.game.run_upkeep()

    assert BURIED in mara.recall("look around", limit=6, for_prompt=True, **scene)


def test_a_prompt_skips_what_it_holds_already_and_repeats_of_that(mara):
    mara.hear_apart("The key is bent.", BURIED)
    shown = Memory.objects.get(turn=mara.hear(BURIED.upper()))

    found = mara.recall("key", before={shown.thread_id: shown.position}, for_prompt=True)

    assert found[0] == "The key is bent."
    assert not {BURIED, BURIED.upper()} & set(found)


def test_a_prompt_gets_a_changed_fact_and_the_latest_of_its_repeats(mara):
    mara.hear_apart("The code is 4417.", "The code is now 9921.", "The code is 4417 again.")

    found = [text for text in mara.recall("the code", for_prompt=True) if "code" in text]

    assert sorted(found) == ["The code is 4417 again.", "The code is now 9921."]


def test_recall_follows_undo_redo_edit_and_erase(game):
    reply = game.do("dig", reply="You find a ruby.")
    assert "ruby" in recall_as_narrator(game, "ruby")

    game.undo()
    assert recall_as_narrator(game, "ruby") == ""
    game.redo()
    assert "ruby" in recall_as_narrator(game, "ruby")

    game.edit(reply["turn_id"], "You find a pearl.")
    assert recall_as_narrator(game, "ruby") == ""
    assert "pearl" in recall_as_narrator(game, "pearl")

    game.erase(reply["turn_id"])
    assert recall_as_narrator(game, "pearl") == ""


def test_the_database_has_the_last_word_over_the_cache(mara):
    turn = mara.hear(BURIED)
    assert mara.recall("key") == [BURIED]

    Memory.objects.filter(turn=turn).update(valid=False)

    assert mara.recall("key") == []


def test_others_words_in_a_group_neither_come_back_nor_lend_score(mara, embedder):
    for player, text in (("ann", "I hid the ruby."), ("bob", "Nice soup.")):
        events = [{"speaker": player, "text": text}]
        mara.game.call("npcs/mara/observe", events=events, player_id=player, group="party")
    Memory.objects.filter(speaker="bob").update(player=Player.objects.get(external_id="bob"))
    mara.game.run_upkeep()
    mara.scope = Scope.alone_with(mara.character.mind, Player.objects.get(external_id="bob"))

    assert mara.recall("soup") == ["Nice soup."]
    assert mara.recall("ruby", for_prompt=True) == []
    assert not any("neighbours" in hit.parts for hit in mara.find("ruby"))


def test_queries_stay_flat_as_memories_grow(mara):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            mara.recall("key")
        return len(queries)

    mara.hear(BURIED)
    few = count_queries()
    mara.hear(*(f"Key {number}." for number in range(MAX_HITS + 20)))

    assert count_queries() == few
    assert len(mara.recall("key", limit=MAX_HITS + 1)) == MAX_HITS
