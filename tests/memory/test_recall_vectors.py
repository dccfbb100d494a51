import threading

import pytest
from django.db import connection

from inference.embedding import choice, files
from inference.embedding.loader import Loader
from inference.models import ModelChoice
from memory import upkeep
from memory.models import Embedding
from memory.recall import meaning_scores, vector_index, vector_search
from memory.tasks import resume_indexing
from personas.cast import get_character
from tests.memory.recalling import SMALL_TALK, Listener
from turns import jobs
from turns.models import Job

DROWNED = "I drowned."
FERRY = "The ferry?"


@pytest.fixture
def mara(game, embedder):
    return Listener(game)


def get_keys():
    return set(Embedding.objects.values_list("embedder", flat=True))


def test_meaning_finds_what_shares_no_word_once_it_is_indexed(mara):
    mara.hear_apart(DROWNED, "A puppy!")
    assert mara.recall(FERRY) == []

    mara.game.run_upkeep()

    hit, *_ = mara.find(FERRY)
    assert (hit.memory.text, hit.why) == (DROWNED, "close in meaning")
    assert mara.recall("A trumpet", for_prompt=True) == []


def test_the_end_of_a_long_turn_is_found_by_meaning(mara):
    tale = "The caravan plods on through dust. " * 560 + "\n" + "Drowned, drowned. " * 5
    mara.hear_apart(tale, "A puppy!")
    mara.game.run_upkeep()

    assert mara.recall(FERRY)[0] == tale


def test_an_edit_voids_the_vector_at_once_and_the_job_makes_another(mara):
    turn = mara.hear(DROWNED)
    mara.game.run_upkeep()
    assert mara.recall(FERRY) == [DROWNED]

    mara.reword(turn, "A puppy!")
    assert mara.recall(FERRY) == []

    mara.game.run_upkeep()
    assert mara.recall("hound") == ["A puppy!"]
    assert mara.recall(FERRY, for_prompt=True) == []


def test_erasing_deletes_the_vector(mara):
    turn = mara.hear(DROWNED)
    mara.game.run_upkeep()

    mara.reword(turn, "")
    mara.game.run_upkeep()

    assert not Embedding.objects.filter(memory__turn=turn).exists()


def test_a_late_job_stores_no_vector_for_old_words(mara, embedder):
    turn = mara.hear(DROWNED)
    embedder.meanwhile = lambda text: text == DROWNED and mara.reword(turn, "A puppy!")

    jobs.run(Job.objects.get(kind=upkeep.INDEX).pk)
    assert not Embedding.objects.filter(memory__turn=turn).exists()

    mara.game.run_upkeep()
    assert mara.recall("hound") == ["A puppy!"]


def test_the_same_words_in_another_mind_are_not_embedded_again(mara, embedder, start_game):
    mara.hear(DROWNED)
    mara.game.run_upkeep()
    choice.get_ready_embedder().embed.cache_clear()

    other = Listener(start_game())
    other.hear(DROWNED)
    other.game.run_upkeep()

    assert embedder.texts.count(DROWNED) == 1
    assert other.recall(FERRY) == [DROWNED]


def test_a_vector_outlives_the_rows_that_had_it_first(mara, start_game):
    listeners = [mara, Listener(start_game()), Listener(start_game())]
    turns = []
    for listener in listeners:
        turns.append(listener.hear(DROWNED))
        listener.game.run_upkeep()
    rows = Embedding.objects.filter(memory__text=DROWNED)
    [vector] = {row.vector.tobytes() for row in rows}
    if connection.vendor == "sqlite":
        assert rows.exclude(vector=[]).count() == 1

    rows.filter(memory__turn__in=turns[:2]).delete()

    assert {row.vector.tobytes() for row in rows.all()} == {vector}
    assert listeners[2].recall(FERRY) == [DROWNED]


def test_a_fork_has_its_vectors_without_a_job(mara):
    mara.hear(DROWNED)
    mara.game.run_upkeep()

    fork = Listener(mara.game.fork())

    assert get_character(fork.game.id, "mara").mind != mara.character.mind
    assert fork.recall(FERRY) == [DROWNED]


def test_indexing_goes_in_slices_and_misses_nothing(mara, monkeypatch):
    monkeypatch.setattr(vector_index, "SLICE_SECONDS", 0)
    mara.hear(*(f"Line {number}." for number in range(100)))
    vectors = Embedding.objects.filter(thread__mind=mara.character.mind)

    for _ in range(2):
        jobs.run(Job.objects.get(kind=upkeep.INDEX).pk)
    assert 0 < vectors.count() < 100

    mara.game.run_upkeep()
    assert vectors.count() == 100


def test_a_new_embedder_at_start_indexes_again_and_never_mixes(mara, monkeypatch):
    mara.hear(DROWNED)
    mara.game.run_upkeep()

    monkeypatch.setenv("HEARSAY_EMBEDDER", "second")
    assert mara.recall(FERRY) == []
    resume_indexing()
    mara.game.run_upkeep()

    assert get_keys() == {"second"}
    assert mara.recall(FERRY) == [DROWNED]
    resume_indexing()
    assert not Job.objects.filter(kind=upkeep.INDEX).exists()


def test_choosing_none_on_the_page_deletes_the_vectors_and_can_be_taken_back(mara, monkeypatch):
    mara.hear(DROWNED)
    mara.game.run_upkeep()
    monkeypatch.delenv("HEARSAY_EMBEDDER")

    ModelChoice(embedder="none").save()
    mara.game.run_upkeep()
    assert get_keys() == set()
    assert mara.recall("drowned") == [DROWNED]

    ModelChoice.objects.update_or_create(defaults={"embedder": "first"})
    mara.game.run_upkeep()
    assert mara.recall(FERRY) == [DROWNED]


def test_the_job_waits_for_a_download_and_ends_if_it_fails(mara, monkeypatch):
    may_fail = threading.Event()

    def download(hub_id):
        may_fail.wait()
        raise OSError("no network")

    loader = Loader("nobody/nothing")
    monkeypatch.setattr(files, "download", download)
    monkeypatch.setattr(choice, "_get_loader", lambda source: loader)
    mara.hear(DROWNED)

    mara.game.run_upkeep()
    assert Job.objects.filter(kind=upkeep.INDEX).exists()
    assert mara.recall("drowned") == [DROWNED]

    may_fail.set()
    mara.game.run_upkeep()
    assert not Job.objects.filter(kind=upkeep.INDEX).exists()
    assert "no network" in choice.describe_embedder()
    assert mara.recall("drowned") == [DROWNED]


def test_recall_goes_by_keywords_when_the_embedder_breaks(mara, embedder):
    mara.hear(DROWNED)
    mara.game.run_upkeep()
    embedder.meanwhile = lambda text: 1 / 0

    assert mara.recall("Who drowned?") == [DROWNED]


@pytest.mark.parametrize("exact_up_to", [0, vector_search.EXACT_UP_TO_MEMORIES])
def test_nearer_memories_that_are_out_of_bounds_take_up_no_places(
    mara, start_game, monkeypatch, exact_up_to
):
    monkeypatch.setattr(vector_search, "EXACT_UP_TO_MEMORIES", exact_up_to)
    monkeypatch.setattr(meaning_scores, "NEAREST_PASSAGES", 5)
    ferries = [f"Ferry, ferry, ferry {number}." for number in range(50)]
    Listener(start_game()).hear(*ferries)
    mara.hear("I nearly drowned once.", *SMALL_TALK, *ferries)
    mara.game.run_upkeep()

    before = {mara.scope.get_threads().get().pk: 1 + len(SMALL_TALK)}

    found = mara.recall("water", before=before)
    assert found[0] in ("I nearly drowned once.", *SMALL_TALK)
    # The index is approximate and is built at random, so it may miss the very nearest.
    if exact_up_to or connection.vendor != "postgresql":
        assert found[0] == "I nearly drowned once."
