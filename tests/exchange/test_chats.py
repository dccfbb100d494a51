import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accounts.models import User
from adventures import access
from adventures.models import Adventure, World
from exchange.chats import message_storage
from exchange.exporting import STORY_FORMATS
from exchange.limits import BadFile
from exchange.readers.sillytavern_chats import read_date
from memory.models import Memory, Summary
from personas.models import Link, Rumor
from tests.exchange.files import bring, make_character, read
from tests.game import Caller, Game
from tests.prose.strategies import seeded
from turns import log
from turns.models.log import TURN_TEXT_LIMIT

HEADER = {"user_name": "Ana", "character_name": "Odile", "chat_metadata": {}}
STORY = (
    "# The Crossing\n\nThe ferry leaves at dusk,\nas ever.\n\n> You pay the fare.\nOdile nods.\n"
)


def said(name, text, **more):
    return {"name": name, "is_user": name == "Ana", "mes": text} | more


def write_chat(*lines):
    return "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)


def small_talk(count):
    return [said(("Odile", "Ana")[n % 2], f"The water is calm at hour {n}.") for n in range(count)]


def get_chat(outcome):
    return outcome.adventure.conversations.exclude(head=None).get()


def read_path(outcome):
    return [(turn.speaker, turn.text) for turn in log.get_path(get_chat(outcome))]


@pytest.fixture
def play_import(transactional_db, model):
    def play(*lines, **order):
        caller = Caller()
        outcome = bring(write_chat(*lines), owner=caller.user, **order)
        game = Game(model, caller, outcome.world.slug, outcome.adventure.pk)
        game.chat_id = get_chat(outcome).pk
        return game

    return play


def test_the_character_remembers_the_start_of_a_long_chat_before_and_after_upkeep(play_import):
    secret = said("Ana", "I buried the astrolabe under the third willow.")
    game = play_import(HEADER, secret, *small_talk(200))
    game.configure(context_tokens=1_500)
    assert game.caller.ask("GET", game.url + "upkeep")["import_percent"] == 0

    game.chat("odile", "Where is the astrolabe?", player_id=None)
    assert "third willow" in game.prompt

    game.run_upkeep()
    game.run_upkeep()
    assert game.caller.ask("GET", game.url + "upkeep") == {"pending": 0, "failed": 0}
    assert "astrolabe" in Summary.objects.filter(start=0, level=1).get().text
    game.chat("odile", "Where is the astrolabe?", player_id="someone else")
    assert "willow" not in game.prompt


@pytest.mark.parametrize("agreed", [False, True])
def test_a_model_works_on_an_import_only_if_the_user_agreed(play_import, upkeep_model, agreed):
    game = play_import(HEADER, *small_talk(30), use_model=agreed)
    game.fork()
    game.run_upkeep()
    assert Summary.objects.count() == 4
    assert bool(upkeep_model.requests) == agreed


def test_swipes_can_be_paged_and_the_chat_undone(play_import):
    swiped = said("Odile", "Two coins.", swipes=["One coin.", "", "2 coins"], swipe_id=2)
    game = play_import(HEADER, said("Odile", "Evening."), said("Ana", "The fare?"), swiped)
    status = game.caller.ask("GET", f"{game.resource}conversation/?conversation={game.chat_id}")
    assert status["alternatives"]["index"] == 1
    assert not game.knows("odile", "One coin")

    game.call("choose", turn_id=status["alternatives"]["ids"][0], conversation=game.chat_id)
    assert game.knows("odile", "One coin")
    assert not game.knows("odile", "Two coins")

    game.undo(conversation=game.chat_id)
    assert [memory["text"] for memory in game.memories("odile")] == ["Evening."]


def test_a_group_chat_with_no_header_becomes_a_story_that_all_remember(play_import):
    game = play_import(said("Ana", "I stole the oar."), said("Odile", "Oh."), said("Bram", "Ha."))
    assert game.story == ["I stole the oar.", "Oh.", "Ha."]
    assert game.knows("odile", "oar")
    assert game.knows("bram", "oar")
    game.do("look around")
    assert "Bram: Ha." in game.prompt


def test_a_chat_joins_the_card_of_its_character_and_starts_no_gossip(db):
    world = bring(make_character()).world
    bram = world.personas.create(slug="bram", name="Bram", archetype="baker")
    Link.objects.create(teller=world.chat_with, hearer=bram, leak_chance=1)

    outcome = bring(write_chat(said("ODILE", "Yes?"), said("Ana", "I killed the miller.")))

    assert World.objects.get() == outcome.world == world
    assert get_chat(outcome).character.persona == world.chat_with
    assert outcome.adventure.opens_with == "odile"
    assert not Rumor.objects.exists()


def test_a_stranger_in_someone_elses_world_belongs_to_the_adventure_alone(db):
    world = World.objects.create(slug="marsh", name="Marsh", watch_list="miller")
    outcome = bring(write_chat(said("Odile", "The miller is dead.")), world=world)
    assert not world.personas.exists()
    assert outcome.adventure.personas.get().name == "Odile"
    assert not Memory.objects.get().valid


def test_the_first_owner_finds_what_was_imported_before(db):
    adventure = bring(write_chat(HEADER, *small_talk(2))).adventure
    owner = User.objects.create_superuser("owner")
    assert access.get_playable_adventures(owner).get() == adventure
    assert adventure.players.get().user == User.objects.get()


def test_damaged_lines_are_reported_and_the_rest_comes_in(db):
    lines = [HEADER, said("Odile", "One."), "", '{"name": "Odile", "mes": "Tw', "7"]
    content = write_chat(*lines, said("Ana", "Three.")).encode() + '\n{"mes": "é'.encode()[:-1]
    content = content.replace(b"One", "Ôné".encode())
    outcome = bring(content)
    assert read_path(outcome) == [("Odile", "Ôné."), ("Ana", "Three.")]
    left_out = [text.split(".")[0] for text in outcome.warnings if text.startswith("Left")]
    assert left_out == ["Left out line 4", "Left out line 5", "Left out line 7"]


def test_quirks_of_real_chats(db):
    outcome = bring(
        write_chat(
            {"user_name": "unused", "character_name": "unused"},
            said("Odile", {"message": "Nested."}, swipes=[{"message": "Nested."}]),
            said("Ana", "Line\u2028break.", is_user="true"),
            said("System", "Rain falls.", extra={"type": "narrator"}),
            said("SillyTavern System", "Chat renamed.", is_system=True),
        )
    )
    assert outcome.personas == ["Odile"]
    assert outcome.adventure.players.get().name == "Ana"
    remembered = Memory.objects.filter(valid=True).order_by("position")
    assert [(memory.speaker, memory.text) for memory in remembered] == [
        ("Odile", "Nested."),
        ("Ana", "Line\u2028break."),
        ("Narrator", "Rain falls."),
    ]


def test_macros_and_reasoning_are_cleaned_as_in_play(db):
    swipes = ["<think>Hm.</think>", "<think>Be curt.</think>\n{{char}} nods at {{user}}."]
    lines = [said("Ana", "Hello, <BOT>."), said("Odile", swipes[1], swipes=swipes, swipe_id=1)]

    outcome = bring(write_chat(*lines))

    turns = get_chat(outcome).turns.order_by("pk")
    assert [turn.text for turn in turns] == ["Hello, Odile.", "Odile nods at Ana."]
    assert "reasoning" in outcome.warnings[0]


def test_a_list_of_messages_is_a_chat_and_letter_case_makes_no_second_speaker():
    bundle = read([said("Odile", "One."), said("ODILE", "Two.")])
    assert (bundle.turns, bundle.opens_as_chat) == (2, True)


def test_an_overlong_message_keeps_every_word(db):
    text = " ".join(f"Wave {n} breaks." for n in range(3_000))
    parts = [text for _, text in read_path(bring(write_chat(said("Odile", text))))]
    assert max(map(len, parts)) <= TURN_TEXT_LIMIT
    assert " ".join(parts) == text


def test_an_import_that_is_cut_off_shows_nothing(db, monkeypatch):
    def die(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(message_storage, "_insert_memories", die)
    with pytest.raises(KeyboardInterrupt):
        bring(write_chat(*small_talk(2)))
    assert not World.objects.exists()
    assert not Adventure.objects.filter(hidden=False).exists()


@pytest.mark.parametrize(
    "written",
    [
        1687184400000,
        "1687184400",
        "2023-06-19T16:20:00.000+02:00",
        "June 19, 2023 2:20pm",
        "Jun. 19 2023, at 14:20:00 PM",
        "2023-6-19 @14h 20m 00s 0ms",
        "2023-06-19@14h20m00s",
    ],
)
def test_every_form_of_date_is_read(written):
    assert read_date(written) == datetime(2023, 6, 19, 14, 20, tzinfo=UTC)


@pytest.mark.parametrize("written", ["01/02/2024 14:20", "June 2023", "Mon 19, 2023 2:20pm", "5"])
def test_a_date_that_would_be_a_guess_is_not_read(written):
    assert read_date(written) is None


def test_a_plain_story_has_a_turn_for_each_paragraph_and_action(db):
    outcome = bring(STORY, "story.txt")
    assert outcome.name == "The Crossing"
    assert [(turn.mode, turn.text) for turn in log.get_path(outcome.adventure.story)] == [
        ("opening", "The ferry leaves at dusk,\nas ever."),
        ("do", "You pay the fare."),
        ("reply", "Odile nods."),
    ]
    markdown = STORY_FORMATS["markdown"].write(outcome.adventure, None).content.decode()
    assert markdown == STORY.replace("fare.\n", "fare.\n\n")


@pytest.mark.parametrize(
    "text",
    ["hello", "<html><p>The ferry leaves at dusk. It always has.</p>" * 3, "a=1; b=[2]\n" * 50],
)
def test_what_is_not_prose_is_no_story(text):
    with pytest.raises(BadFile, match="no format"):
        read(text)


def test_markdown_carries_no_tags_or_pictures(db):
    adventure = bring(write_chat(said("Odile", "*nods* <b> ![x](y)"))).adventure
    markdown = STORY_FORMATS["markdown"].write(adventure, None).content.decode()
    assert markdown.endswith("**Odile:** *nods* \\<b> !\\[x](y)\n")


def test_a_chat_leaves_as_it_came(db):
    date = {"send_date": "2024-02-03T04:05:06.007Z", "is_system": False, "extra": {}}
    swipes = {"swipes": ["Hm.", "Two."], "swipe_id": 1, "swipe_info": [{"a": 1}, {"b": 2}]}
    lines = [
        HEADER | {"create_date": "x", "chat_metadata": {"note_prompt": "Fog.", "variables": [1]}},
        said("Ana", "The fare?", **date, force_avatar="a.png") | {"is_system": True},
        said("Odile", "Two.", **date, **swipes) | {"extra": {"model": "m"}},
    ]
    export = STORY_FORMATS["chat"].write(bring(write_chat(*lines)).adventure, None)
    assert list(map(json.loads, export.content.splitlines())) == lines


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["message", "type", "note_prompt"]), inner)
    ),
    max_leaves=4,
)
_NAMES = ["mes", "name", "is_user", "swipes", "swipe_id", "swipe_info", "send_date", "extra"]
_LINES = st.dictionaries(st.sampled_from([*_NAMES, "user_name", "chat_metadata"]), _VALUES)


@seeded
@given(st.lists(_LINES, max_size=3))
def test_no_line_can_spoil_the_rest_of_a_chat(lines):
    assert read(write_chat(said("Odile", "Evening."), *lines)).turns >= 1


def test_cards_and_chats_run_on_the_real_calendar_and_stories_do_not(db):
    group = write_chat(HEADER, said("Odile", "Fare?"), said("Bram", "Pay her."))
    files = [make_character(), write_chat(HEADER, said("Ivo", "Fare?")), group, STORY]

    assert [bring(each).world.clock for each in files] == ["real", "real", "real", "story"]
