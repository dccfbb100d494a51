import threading
from functools import cache

import pytest

from inference.embedding import choice, files
from inference.embedding.loader import Loader
from memory import upkeep
from memory.models import Embedding
from memory.recall.embedders import read_language
from memory.recall.long_cues import MOST_PIECES
from memory.recall.terms import find_stored_terms, find_terms
from memory.tasks import resume_indexing
from tests.embedder import make_loader
from tests.memory.recalling import Listener
from turns.models import Job

DROWNED, DROWNED_RU = "I drowned in the river.", "Я тонул."
ENGLISH = [f"The weather is mild on day {number}." for number in range(20)]
RUSSIAN = [f"Погода мягкая, день {number}." for number in range(8)]
SECOND = files.MULTILINGUAL_EMBEDDER


@pytest.fixture
def mara(game, embedder, monkeypatch):
    """With stand-ins for both of the default embedders."""
    monkeypatch.delenv("HEARSAY_EMBEDDER")
    monkeypatch.delenv("HEARSAY_MULTILINGUAL_EMBEDDER")
    second = cache(lambda name: make_loader(name, multilingual=True))
    monkeypatch.setattr(choice, "_get_multilingual_loader", second)
    return Listener(game)


def hear(mara, *texts):
    mara.hear(*texts)
    mara.game.run_upkeep()


def get_key(text):
    return Embedding.objects.get(memory__text=text).embedder


def get_second_key():
    return choice.get_multilingual_loader().embedder.key


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Hi! I'm Caleb.", ""),
        ("Ha ha ha, Éowyn is at the café.", "en"),
        ("Ich habe den Schlüssel versteckt.", "de"),
        ("Escondí la llave bajo el roble.", "es"),
        ("Anahtarı ağacın altına sakladım.", "tr"),
        ("Tom, где ключ?", "other script"),
        ("我把钥匙藏起来了。", "other script"),
        ("Ta-da!", ""),
        ("Zyrkon 7741", ""),
        ("", ""),
    ],
)
def test_a_language_is_told_by_its_words(text, language):
    assert read_language(text) == language


@pytest.mark.parametrize(
    ("told", "other", "question"),
    [
        ("Я закопал ключи под дубом.", "А что я купил? Рыбу.", "А что с ключом?"),
        ("Έκρυψα τα κλειδιά.", "Αγόρασα ψάρι.", "Πού είναι το κλειδί;"),
        ("خبأت المفتاح تحت الشجرة.", "اشتريت سمكة من السوق.", "هل معك مفتاح؟"),
        ("Ich habe mit den Kindern gespielt.", "Das ist der Fisch.", "Wo ist das Kind?"),
        ("Anahtarları bir ağacın altına sakladım.", "Bu bir balık.", "Anahtar nerede?"),
    ],
)
def test_a_word_is_found_in_another_of_its_forms(game, told, other, question):
    mara = Listener(game)
    mara.hear_apart(told, other)

    assert mara.recall(question)[0] == told


def test_terms_agree_across_forms_and_with_rows_stored_unstemmed():
    assert find_terms("и ключи") == find_terms("с ключом")
    assert find_stored_terms("ключи, keys") == {"ключ", "ключи", "key"}


def test_a_foreign_line_in_an_english_story_is_found_from_either_language(mara):
    hear(mara, *ENGLISH, "My puppy is at home.")
    hear(mara, DROWNED_RU)

    assert get_key(ENGLISH[0]) != get_key(DROWNED_RU) == get_second_key()
    assert mara.recall("The ferry?")[0] == mara.recall("Паром?")[0] == DROWNED_RU
    assert mara.recall("The hound?")[0] == "My puppy is at home."


def test_a_story_that_goes_on_in_russian_finds_its_english_past_and_can_turn_back(mara):
    hear(mara, DROWNED, *ENGLISH)
    english_key = get_key(DROWNED)

    for line in RUSSIAN:
        hear(mara, line)
    assert get_key(DROWNED) == get_second_key()
    assert mara.recall("Паром?")[0] == mara.recall("The ferry?")[0] == DROWNED
    resume_indexing()
    assert not Job.objects.filter(kind=upkeep.INDEX).exists()

    hear(mara, *(f"It is raining on day {number}." for number in range(100)))
    assert (get_key(DROWNED), get_key(RUSSIAN[0])) == (english_key, get_second_key())


def test_an_embedder_that_was_chosen_by_name_stays_in_charge(mara, monkeypatch):
    monkeypatch.setenv("HEARSAY_EMBEDDER", "chosen")
    hear(mara, *RUSSIAN)

    assert get_key(RUSSIAN[0]) == "chosen"
    assert SECOND not in choice.describe_embedder()


def test_a_story_from_before_the_second_embedder_gets_it_at_the_next_start(mara, monkeypatch):
    monkeypatch.setenv("HEARSAY_MULTILINGUAL_EMBEDDER", "none")
    hear(mara, DROWNED_RU, *RUSSIAN)
    assert mara.recall("Паром?") == []

    monkeypatch.delenv("HEARSAY_MULTILINGUAL_EMBEDDER")
    resume_indexing()
    mara.game.run_upkeep()

    assert mara.recall("Паром?")[0] == DROWNED_RU
    assert SECOND in choice.describe_embedder()


def test_english_does_not_wait_for_the_second_download_nor_fail_with_it(mara, monkeypatch):
    may_fail = threading.Event()

    def download(hub_id):
        may_fail.wait()
        raise OSError("no network")

    loader = Loader("nobody/nothing")
    monkeypatch.setattr(files, "download", download)
    monkeypatch.setattr(choice, "_get_multilingual_loader", lambda source: loader)

    hear(mara, DROWNED, DROWNED_RU)
    assert mara.recall("The ferry?")[0] == DROWNED
    assert Job.objects.filter(kind=upkeep.INDEX).exists()

    may_fail.set()
    loader.wait(60)
    mara.game.run_upkeep()
    assert not Job.objects.filter(kind=upkeep.INDEX).exists()
    assert "no network" in choice.describe_embedder()


@pytest.mark.parametrize("sentences", [20, 550])
def test_the_start_of_a_long_post_is_a_cue_too_at_a_bounded_cost(game, embedder, sentences):
    mara = Listener(game)
    mara.hear_apart("I drowned.", "A puppy!")
    game.run_upkeep()
    embedder.texts.clear()
    post = "The ferry, the ferry, the ferry! " + "The caravan plods on through dust. " * sentences

    assert mara.recall(post)[0] == "I drowned."
    assert len(embedder.texts) <= MOST_PIECES
