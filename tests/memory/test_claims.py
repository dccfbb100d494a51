"""How turns are read into claims, and what becomes of a model's answer."""

import json
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest
from django.utils import timezone

from inference.embedding.files import MULTILINGUAL_EMBEDDER
from inference.embedding.loader import Loader
from inference.interface import Failure, ModelError
from memory.classifier import labels
from memory.models import Note, Summary
from memory.upkeep import READ_REST
from tests.game import Game
from tests.memory.claims import Reader
from tests.memory.notebooks import Keeper, meet
from tests.scripted import CutOff
from turns.models import Job
from turns.provenance import COUNTS

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
THEFT = "I stole the ledger from the mill."
DOWNLOAD_SECONDS = 600


@pytest.fixture
def game(game):
    game.model.default = "I see."
    game.run_upkeep()  # The opening is read before there is an upkeep model.
    return game


@pytest.fixture
def mara(game):
    return meet(game)


@pytest.fixture
def reader(upkeep_model):
    return Reader(upkeep_model)


def list_claims(npc=None):
    """Return the claims that count, of a character or else of the narrator."""
    notes = Note.objects.filter(COUNTS, thread__mind__character__persona__slug=npc)
    return list(notes.exclude(kind="").order_by("pk").values_list("text", flat=True))


def list_rumors(game, npc):
    return [each["text"] for each in game.memories(npc, origin="rumor")]


def say(game, text, **more):
    return game.act("say", text, player_id="ana", **more)


def count_pending(game):
    return game.caller.ask("GET", f"{game.url}upkeep")["pending"]


def test_one_call_reads_a_stretch_for_every_witness(inn, reader):
    reader.finds("stole the ledger", "Ana stole the ledger.")

    say(inn, THEFT)
    inn.run_upkeep()

    assert len(reader.model.requests) == 1
    assert [list_claims(npc) for npc in ("marta", "ode", None)] == [["Ana stole the ledger."]] * 3
    assert list_claims("bram") == []


def test_ten_turns_are_read_at_once_and_fewer_wait(game, mara, reader):
    mara.tell(THEFT, "Hm.", "Hm.", "Hm.")
    game.run_upkeep(lull=False)
    assert reader.readings == []

    mara.tell("Hm.")
    game.run_upkeep(lull=False)

    [reading] = reader.readings
    assert f"1. ana: {THEFT}" in reading
    assert reading.endswith("10. Mara: I see.")


def test_a_stretch_ends_when_a_witness_leaves(inn, reader):
    say(inn, THEFT)
    inn.caller.ask("PATCH", f"{inn.url}npcs/ode", {"place": "the bakery"})
    say(inn, "I sank the boat.")

    inn.run_upkeep(lull=False)

    assert "ledger" in reader.readings[-1]
    assert not any("boat" in reading for reading in reader.readings)


def test_the_end_of_a_whisper_has_it_read_alone_and_ends_no_scene(inn, reader):
    say(inn, "I sank the boat.")
    inn.whisper("marta", THEFT, player_id="ana")
    inn.run_upkeep(lull=False)
    assert not any("ledger" in reading for reading in reader.readings)

    say(inn, "I burned the barn.")
    inn.run_upkeep(lull=False)
    assert "ledger" in reader.readings[-1]
    assert not any("boat" in reading for reading in reader.readings)

    inn.run_upkeep()
    assert all(word in reader.readings[-1] for word in ("boat", "barn"))
    assert "ledger" not in reader.readings[-1]


def test_a_lull_is_no_pending_work_and_each_turn_puts_it_off(game, mara, reader):
    mara.tell(THEFT)
    game.run_upkeep(lull=False)
    lull = Job.objects.filter(kind=READ_REST)
    first_due = lull.get().due_at
    assert count_pending(game) == 0
    assert first_due - timezone.now() > timedelta(minutes=2)

    mara.tell("Hm.")
    game.run_upkeep(lull=False)
    assert lull.get().due_at > first_due
    assert reader.readings == []

    game.run_upkeep()
    assert len(reader.readings) == 1
    assert not lull.exists()


def test_a_game_that_waits_for_a_rumor_sees_pending_work_for_a_short_lull(game, mara, reader):
    game.add_npc("bram")
    game.link("mara", "bram")
    reader.finds("stole the ledger", "Ana stole the ledger.")
    mara.tell("Good morning!")
    game.run_upkeep(lull=False)
    assert count_pending(game) == 0

    mara.tell(THEFT)
    game.run_upkeep(lull=False)
    assert count_pending(game) == 1
    assert Job.objects.get(kind=READ_REST).due_at - timezone.now() <= timedelta(seconds=10)

    game.run_upkeep()
    assert count_pending(game) == 0
    assert list_rumors(game, "bram") == ["Ana stole the ledger."]


def write_claim(**changes):
    claim = {"turn": 1, "quote": "play the hurdy-gurdy", "text": "Bad.", "kind": "fact"}
    return json.dumps(claim | changes)


FIRST = write_claim(text="Ana plays the hurdy-gurdy.", about="ana")
LAST = write_claim(turn=3, quote="i CAN'T swim", text="Ana can't swim.", about="ana")
BAD_CLAIMS = {
    "words that aren't there": write_claim(quote="own a castle"),
    "words of another turn": write_claim(quote="can't swim"),
    "half a word": write_claim(quote="hurd"),
    "no words": write_claim(quote="..."),
    "a turn that it wasn't given": write_claim(turn=99),
    "turn zero": write_claim(turn=0, quote="I see"),
    "a negative turn": write_claim(turn=-3),
    "a player's fact in another's words": write_claim(turn=2, quote="a smuggler", about="Ana"),
    "an unknown kind": write_claim(kind="prophecy"),
    "no text": write_claim(text=" "),
    "too long a text": write_claim(text="Bad. " * 100),
    "wrong types": write_claim(turn=[1], quote={"a": 1}, text=7, situations="x"),
    "NaN": write_claim(talk=float("nan")),
    "an infinite turn": write_claim(turn=float("inf")),
    "a huge number": write_claim().replace("1", "9" * 5_000),
    "a lone surrogate": write_claim(text="\ud800", quote="\udfff"),
    "broken JSON": '{"turn": 1, "quote": "play the, "text": Bad}',
    "deep arrays": '{"turn": ' + "[" * 5_000,
    "deep objects": '{"turn":' * 2_000,
    "no object": 'null, 7, "Bad.", [], {}',
}


def read_with(mara, upkeep_model, answer):
    mara.tell("At fairs I play the hurdy-gurdy.", reply="You are a smuggler, surely.")
    mara.tell("I can't swim. My name is Ana.")
    upkeep_model.queue(answer)
    mara.game.run_upkeep()
    assert not Job.objects.filter(failures__gt=0).exists()
    return mara.read()


@pytest.mark.parametrize("bad", BAD_CLAIMS.values(), ids=BAD_CLAIMS)
def test_a_bad_claim_is_dropped_and_loses_nothing_else(mara, upkeep_model, bad):
    answer = f'{{"claims": [{FIRST}, {bad}, {LAST}]}}'

    assert read_with(mara, upkeep_model, answer) == [
        "Ana plays the hurdy-gurdy.",
        "Ana can't swim.",
    ]


@pytest.mark.parametrize(
    "frame",
    [
        'Here you go:\n```json\n{"claims": [%s]}\n```',
        '{"thinking": "Two facts.", "claims": [%s]}',
        '{"result": {"claims": [%s]}}',
    ],
)
def test_claims_are_found_whatever_is_around_them(mara, upkeep_model, frame):
    lines = read_with(mara, upkeep_model, frame % f"{FIRST}, {LAST}")

    assert lines == ["Ana plays the hurdy-gurdy.", "Ana can't swim."]


def test_what_cannot_be_stored_is_taken_out_of_a_claim(mara, upkeep_model):
    claim = write_claim(text="Ana\0 plays\nat fairs.", about="a\0na", situations=["a \0fair"])

    assert read_with(mara, upkeep_model, f'{{"claims": [{claim}]}}') == ["Ana plays at fairs."]


def test_the_classifier_reads_on_from_where_an_answer_was_cut_off(mara, upkeep_model):
    lines = read_with(mara, upkeep_model, CutOff(f'{{"claims": [{FIRST}, {LAST[:50]}'))

    assert lines[0] == "Ana plays the hurdy-gurdy."
    assert lines[-1] == "ana: My name is Ana."


def test_a_model_that_finds_nothing_is_not_overruled(mara, upkeep_model):
    assert read_with(mara, upkeep_model, '{"claims": []}') == []


def test_the_classifier_stands_in_while_the_model_is_down(game, mara, upkeep_model):
    upkeep_model.default = ModelError(Failure.UNAVAILABLE, "Down.")

    for text in ("My name is Ana.", "I grew up in Karsk."):
        mara.tell(text)
        game.run_upkeep()

    assert mara.read("to_sort") == ["ana: My name is Ana.", "ana: I grew up in Karsk."]
    assert len(upkeep_model.requests) == 1
    assert count_pending(game) == 0


@pytest.fixture
def borrowed(game, mara, reader):
    """Two claims of one turn have reached Bram. One has a word from a turn in another scene."""
    game.add_npc("bram")
    game.link("mara", "bram")
    reader.finds("buried it", "Ana buried the astrolabe.", if_shown="astrolabe")
    reader.finds("burned the barn", "Ana burned the barn.")
    reader.finds("have an astrolabe", "Ana has an astrolabe.", "fact", talk=0)
    mara.tell_and_sort("I have an astrolabe.")
    mara.tell_and_sort("Hm.")
    mara.tell_and_sort("I buried it, and I burned the barn.")
    mara.tell_and_sort("Hm.")
    assert list_rumors(game, "bram") == ["Ana buried the astrolabe. Ana burned the barn."]
    assert "astrolabe" in Summary.objects.get(level=1, start=12).text
    return mara


def test_forgetting_a_turn_withdraws_what_borrowed_from_its_claim(game, borrowed, reader):
    game.forget(borrowed.find_memory("astrolabe"))

    assert list_claims("mara") == ["Ana burned the barn."]
    assert not game.knows("bram", "astrolabe")
    assert not Summary.objects.filter(COUNTS, text__contains="astrolabe").exists()
    assert "astrolabe" not in borrowed.ask("What did I bury?")


def test_a_turn_that_lost_a_claim_is_read_again_and_its_news_told_once(game, borrowed, reader):
    reader.finds("buried it", "Ana buried something.")
    game.forget(borrowed.find_memory("astrolabe"))

    game.run_upkeep()

    assert "I buried it" in reader.readings[-1]
    assert "astrolabe" not in reader.readings[-1]
    assert list_rumors(game, "bram") == ["Ana burned the barn. Ana buried something."]
    assert "barn" in Summary.objects.get(COUNTS, level=1, start=12).text


def test_the_rest_of_a_rumor_goes_round_again_when_a_part_is_withdrawn(game, borrowed):
    game.forget(borrowed.find_memory("astrolabe"))

    game.run_upkeep()

    assert list_rumors(game, "bram") == ["Ana burned the barn."]


def test_a_claim_that_borrows_from_a_later_turn_goes_when_that_is_undone(game, mara, reader):
    reader.finds("buried it", "Ana buried the astrolabe.", if_shown="astrolabe")
    chat = mara.tell("I buried it.", "The astrolabe, I mean.")["conversation"]
    game.run_upkeep()
    [line] = mara.list_lines()
    assert line["turns"] == [mara.find_memory(word)["turn"] for word in ("buried", "astrolabe")]

    game.undo(conversation=chat)
    assert mara.read() == []

    reader.finds("buried it", "Ana buried something.")
    game.run_upkeep()
    assert mara.read() == ["Ana buried something."]


def test_the_model_is_shown_only_earlier_claims_that_every_witness_holds(inn, reader):
    for thing in ("astrolabe", "sextant", "compass", "lantern"):
        reader.finds(f"stole the {thing}", f"Ana stole the {thing}.", talk=0)
    inn.whisper("marta", "I stole the astrolabe.", player_id="ana")
    say(inn, "I stole the sextant.")
    say(inn, "I stole the compass.")
    inn.run_upkeep()
    inn.forget(Keeper(inn, "ode").find_memory("sextant"))
    inn.caller.ask("PATCH", f"{inn.url}npcs/ode", {"place": "the bakery"})
    say(inn, "I stole the lantern.")
    inn.run_upkeep()
    inn.caller.ask("PATCH", f"{inn.url}npcs/ode", {"place": "the inn"})

    say(inn, "Well?")
    inn.run_upkeep()

    assert "Earlier claims:\nE1. Ana stole the compass.\nTurns:" in reader.readings[-1]


def test_a_memory_that_was_corrected_for_one_witness_is_read_for_that_one(inn, reader):
    for town in ("Oakford", "Zanzibar"):
        reader.finds(town, f"Ana lives in {town}.", "fact", about="ana", topic="home")
    say(inn, "I live in Oakford.")
    inn.run_upkeep()
    memory = Keeper(inn, "marta").find_memory("Oakford")
    inn.caller.ask("PATCH", f"/api/v1/memories/{memory['id']}/", {"text": "I live in Zanzibar."})
    inn.run_upkeep()

    say(inn, "Well?")
    inn.run_upkeep()

    assert list_claims("marta") == ["Ana lives in Zanzibar."]
    assert list_claims("ode") == ["Ana lives in Oakford."]
    assert "Earlier claims" not in reader.readings[-1]


def test_a_claim_replaces_an_earlier_one_until_it_is_undone(game, mara, reader):
    reader.finds("love tea", "Ana loves tea.", "fact", about="ana")
    reader.finds("prefer coffee", "Ana prefers coffee.", "fact", about="ana", replaces="tea")
    mara.tell_and_sort("I love tea.")
    chat = mara.tell("I prefer coffee now.")["conversation"]
    game.run_upkeep()
    assert mara.read() == ["Ana prefers coffee."]

    game.undo(conversation=chat)
    assert mara.read() == ["Ana loves tea."]

    game.redo(conversation=chat)
    assert mara.read() == ["Ana prefers coffee."]


def test_another_player_cannot_replace_a_players_fact(game, mara, reader):
    reader.finds("love tea", "Ana loves tea.", "fact", about="ana")
    reader.finds("hates tea", "Bo said that Ana hates tea.", replaces="loves tea")
    mara.tell_and_sort("I love tea.", group="inn")

    mara.tell_and_sort("Ana hates tea.", player_id="bo", group="inn")

    assert mara.read("to_sort", group="inn") == ["Ana loves tea."]


def test_a_promise_stays_open_until_it_is_settled(game, mara, reader):
    game.configure(context_tokens=1_000)
    reader.finds("bring you the boat", "Ana will bring Mara the boat.", "promise")
    reader.finds("barn burned", "The barn burned.")
    reader.finds("Here is the boat", "Ana brought the boat.", replaces="will bring")
    mara.tell_and_sort("I will bring you the boat.")
    mara.tell_and_sort("Hm.")
    mara.tell_and_sort("The barn burned.")
    assert "Ana will bring Mara the boat." in mara.read("recent")

    chat = mara.tell("Here is the boat.")["conversation"]
    game.run_upkeep()
    assert mara.read("recent") == ["The barn burned.", "Ana brought the boat."]

    game.undo(conversation=chat)
    assert "Ana will bring Mara the boat." in mara.read("recent")


@pytest.mark.parametrize("by_model", [False, True])
def test_a_welcome_after_two_days_takes_up_the_interview(game, mara, request, by_model):
    if by_model:
        reader = request.getfixturevalue("reader")
        reader.finds("job interview", "Ana has a job interview on Friday.", "promise")
    mara.tell("I have a job interview on Friday.", *["Hm."] * 8)
    mara.tell("I bought three loaves from Odile.", "My sister is called Ida.")
    game.run_upkeep()
    game.call("npcs/mara/tick", elapsed_seconds=2 * 24 * 3_600)

    assert game.call("npcs/mara/tick", player_id="ana")["text"]

    direction = game.prompt.rpartition("[")[2]
    assert "is back after some time away" in direction
    assert "job interview" in direction


@pytest.mark.parametrize("by_model", [False, True])
@pytest.mark.parametrize("clock", ["real", "story"])
def test_last_week_is_stored_as_a_date_on_the_real_calendar(model, game, request, clock, by_model):
    mara = meet(Game.start(model, clock=clock))
    if by_model:
        reader = request.getfixturevalue("reader")
        reader.finds("dad died", "Ana's dad died last week.", "fact")

    mara.tell("My dad died last week.", at=MONDAY.isoformat())
    mara.game.run_upkeep()

    [line] = mara.read()
    assert ("2026-02-23" in line) == (clock == "real")
    if by_model:
        assert ("[Monday 2026-03-02]" in reader.readings[-1]) == (clock == "real")


@pytest.mark.parametrize(
    ("post", "fact"),
    [
        ('*sighs* "I grew up in Karsk."', "I grew up in Karsk."),
        ("She looks away. “I grew up in Karsk.” ((brb))", "I grew up in Karsk."),
        ("my bday is march 3rd btw, dont forget!!", "march 3rd"),
        ("Я живу в Казани.", "Я живу в Казани."),
    ],
)
def test_with_no_model_a_fact_is_filed_however_it_is_written(mara, post, fact):
    mara.tell(post)
    mara.wait_for_filing()

    [line] = mara.read("long_term")
    assert fact in line
    assert not any(mark in line for mark in ("sighs", "looks", "brb"))


def test_with_no_model_a_figure_of_speech_is_no_fact(mara):
    mara.tell(
        "I hate you for making me laugh rn",
        "Don't forget to drink water, you gremlin",
        "Call me Crazy, but it rains.",
    )
    mara.wait_for_filing()

    assert mara.read("long_term") == []


MOVES = {
    "en": ("I live in Oakford.", "I moved to Saltmere."),
    "zh": ("我住在北京。", "我搬到上海了。"),
    "es": ("Vivo en Sevilla.", "Me mudé a Madrid."),
    "de": ("Ich wohne in Bremen.", "Ich bin nach Köln gezogen."),
    "ru": ("Я живу в Казани.", "Я переехал в Омск."),
}


@pytest.mark.parametrize("language", MOVES)
def test_a_models_facts_are_kept_and_outdated_in_any_language(game, mara, reader, language):
    lived, moved = MOVES[language]
    home = {"about": "ana", "topic": "home"}
    for words in (lived, moved):
        reader.finds(words[1:-1] if language == "zh" else words, words, "fact", **home)

    mara.tell_and_sort(f'*sighs* "{lived}"')
    assert mara.read("to_sort") == [lived]
    mara.tell_and_sort(moved)
    assert mara.read("to_sort") == [moved]


@pytest.mark.downloads
@pytest.mark.parametrize("language", MOVES)
def test_with_no_model_a_move_outdates_a_home_in_any_language(mara, by_meaning, language):
    lived, moved = MOVES[language]

    mara.tell_and_sort(lived)
    assert mara.read("to_sort") == [f"ana: {lived}"]
    mara.tell_and_sort(moved)
    assert mara.read("to_sort") == [f"ana: {moved}"]


@pytest.fixture
def by_meaning(monkeypatch):
    """The classifier has the real multilingual embedder."""
    loader = load_multilingual()
    monkeypatch.setattr(labels, "get_multilingual_loader", lambda: loader)


@cache
def load_multilingual():
    loader = Loader(MULTILINGUAL_EMBEDDER)
    assert loader.wait(DOWNLOAD_SECONDS)
    return loader


def test_a_fact_that_answers_a_question_settles_it_and_is_filed_as_any_other(game, mara, reader):
    reader.finds("Where is home", "Mara asked where Ana lives.", "question")
    reader.finds(
        "in Karsk", "Ana lives in Karsk.", "fact", about="ana", topic="home", replaces="asked"
    )
    mara.tell("Hello.", reply="Where is home for you?")
    game.run_upkeep()
    chat = mara.tell("I live in Karsk.")["conversation"]

    mara.wait_for_filing()
    assert (mara.read("long_term"), mara.read("recent")) == (["Ana lives in Karsk."], [])

    game.undo(conversation=chat)
    assert mara.read("recent") == ["Mara asked where Ana lives."]


def test_a_fork_reads_again_a_turn_whose_claim_borrowed_from_a_later_one(game, mara, reader):
    reader.finds("took it", "Ana took the zircon.", if_shown="zircon")
    told = game.whisper("mara", "I took it.")
    game.whisper("mara", "The zircon, I mean.")
    game.run_upkeep()
    reader.finds("took it", "Ana took something.")

    fork = game.fork(turn_id=told["turn_id"])
    fork.run_upkeep()

    assert Keeper(fork).read("recent", player_id=None) == ["Ana took something."]


def test_a_first_name_is_enough_to_keep_anothers_word_from_becoming_a_fact(game, mara, reader):
    reader.finds("a smuggler", "Ana is a smuggler.", "fact", about="Ana")
    reader.finds("Hello", "Ana greeted Mara.")

    mara.tell("Hello.", reply="You are a smuggler.", player_id="Ana Reyes")
    game.run_upkeep()

    assert list_claims("mara") == ["Ana greeted Mara."]


def test_the_opening_is_no_rumor(start_game):
    game = start_game(opening="Raiders burn the granary and kill the mayor.")

    game.run_upkeep()

    assert [note.newsworthiness for note in Note.objects.all()] == [0]
