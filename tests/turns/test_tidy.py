import pytest
from hypothesis import given

from tests.prose.strategies import made_of, seeded
from turns.replies.tidy import show_so_far, tidy_reply

NAMES = ["Ann", "J. (Red) Li", "小明", ""]


def tidy(text, **options):
    return tidy_reply(text, player_names=NAMES, **options)


def show(text):
    return show_so_far(text, player_names=NAMES)


@pytest.mark.parametrize(
    "line",
    [
        "> You leave.",
        ">You say, hello.",
        "Ann: Hello.",
        "ANN: Hello.",
        "**Ann:** Hello.",
        "**Ann**: Hello.",
        "> Ann (to Marta): Hello.",
        "J. (Red) Li: Hello.",
        "小明：你好。",
        "You: Hello.",
        "[Author's note: be brief.]",
        "Recent Story:",
        "## World Lore:",
        "**Story Summary:** So far.",
        "Memories:",
    ],
)
def test_a_reply_ends_where_it_speaks_for_the_player_or_recites_the_prompt(line):
    text = f"It rains.\n\n{line}\nIt pours."
    assert tidy(text) == tidy(text, raw=True) == "It rains."
    assert show(text) == ("It rains.", True)


@pytest.mark.parametrize(
    "line",
    [
        "Anna: Hello.",
        "Ann is soaked.",
        "Marta tells Ann: go.",
        "> Here lies Pell.",
        "> Young men drown.",
        "You shiver.",
        "Memories stir.",
        ": so it goes.",
    ],
)
def test_a_line_that_only_looks_like_a_cut_stays(line):
    text = f"It rains.\n{line}"
    assert tidy(text) == text
    assert show(text) == (text, False)


@pytest.mark.parametrize(
    "text",
    [
        "> You knock.\n\nIt opens.",
        "> You knock. It opens.",
        "Ann: *knock*\nIt opens.",
        "Narrator: It opens.",
        "\n> You knock.\n**Narrator:** It\x00 opens.\r\n",
        "It opens. [Author's note: be brief.]",
    ],
)
def test_echoes_labels_and_notes_go_and_the_story_stays(text):
    assert tidy(text) == "It opens."


def test_a_reply_that_only_echoes_is_empty():
    assert tidy('> You say, "Hello. Who is there?"') == ""


def test_an_unfinished_sentence_is_trimmed_unless_raw():
    assert tidy("It opens. You se", cut_off=True) == "It opens."
    assert tidy("It opens. You se", cut_off=True, raw=True) == "It opens. You se"


@pytest.mark.parametrize(
    "items",
    [
        "- a rope\n- a lamp\n- 3 coins",
        "1. Go north\n2. Wait\n3. Knock",
        "A) Fight\nB) Flee",
        "* **Rope**, 50 ft. of it\n  * frayed",
        "• a rope\n\n• a lamp",
        "| Item | Count |\n|---|---|\n| Rope | 1 |",
        "**Health:** 8/10\nGold: 12 crowns",
    ],
)
def test_a_list_stays_but_for_an_item_that_was_interrupted(items):
    text = f"The door opens.\n\nYou find:\n{items}"
    assert tidy(text) == tidy(f"{text}\n\nBehind you, the", cut_off=True) == text
    assert tidy(f"{text}\n> You take", cut_off=True) == text
    shorter = text.rpartition("\n")[0].strip()
    assert tidy(text, cut_off=True) == tidy(text, stopped=True) == shorter


@pytest.mark.parametrize(
    "tail",
    ["You find:", "You find:\n-", "You find:\n- a rope and", "*She turns to", "Marta: I think we"],
)
def test_what_dangles_is_trimmed_from_a_reply_that_was_cut_off(tail):
    assert tidy(f"The door opens.\n\n{tail}", cut_off=True) == "The door opens."


def test_a_fence_that_trimming_leaves_open_is_closed():
    assert (
        tidy("It reads:\n```\nKeep out.\nThis me", cut_off=True) == "It reads:\n```\nKeep out.\n```"
    )


def test_a_lone_fragment_is_kept_unless_the_player_stopped_it():
    assert tidy("The door", cut_off=True) == "The door"
    assert tidy("The door", stopped=True) == ""


@pytest.mark.parametrize("tail", ["An", "**Ann", "> Yo", "> You", "Recent St", "[Auth"])
def test_a_stream_holds_back_what_may_become_a_cut(tail):
    assert show(f"It rains.\n{tail}") == ("It rains.", False)


def test_a_stream_shows_an_ordinary_line_as_it_comes():
    assert show("Narrator: It rains.\nAnd the do") == ("It rains.\nAnd the do", False)


replies = made_of(
    *["\n", "\n", "\r\n", " ", "> ", "You", "ng", "Ann", "a", ":", "**", "*", " (to Bo)", "\x00"],
    *["Narrator", "Narrator:", "Memories", "[Author's note:", "[", "It rains."],
)


@seeded
@given(replies)
def test_a_stream_never_takes_back_what_it_showed(text):
    shown, was_cut = "", False
    for length in range(len(text) + 1):
        now, is_cut = show(text[:length])
        assert now.startswith(shown)
        assert not was_cut or (now, is_cut) == (shown, True)
        shown, was_cut = now, is_cut
    assert tidy(text, raw=True).startswith(shown)
