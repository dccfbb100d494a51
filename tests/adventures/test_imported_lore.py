import pytest

from adventures import lifecycle
from adventures.cards.activation import Line
from adventures.cards.cache import convert_card
from adventures.cards.conditions import CardSpec
from adventures.cards.triggers import Deck
from adventures.models import World
from prose.macros import Macros
from tests.exchange.files import bring, make_character, read
from tests.game import Caller, Game


def card(key, text="", **options):
    return CardSpec(id=0, title=key, text=text, keys=(key,), **options)


def deal(cards, *texts, **more):
    return Deck(cards).fire(list(map(Line, texts)), **more)


def fire(cards, *texts, **more):
    return [firing.card.title for firing in deal(cards, *texts, **more).fired]


def play(deck, actions):
    """Return, as x or a dot, whether a card is in the prompt for each action."""
    lines, seen = [], ""
    for number, action in enumerate(actions):
        lines.append(Line(action, number))
        shown = lines[-deck.max_scan_depth :]
        seen += "x" if deck.fire(shown, earlier=len(lines) - len(shown)).fired else "."
        lines.append(Line("Time passes.", is_reply=True))
    return seen


@pytest.mark.parametrize(
    ("key", "options", "found_in", "not_in"),
    [
        ("Rose", {"case_sensitive": True}, "Ask Rose.", "Roses and a rose."),
        ("cat", {"match_inside_words": True}, "SCATTER", "cart"),
        (" cat ", {"match_inside_words": True}, "a cat", "scatter"),
        ("Cat", {"match_inside_words": True, "case_sensitive": True}, "Cats", "cats"),
        ("dr?g*", {"wildcards": True}, "Two Dragons", "a snapdragon"),
        ("/oars?, \\d{1,2}$/i", {}, "OARS, 12", "oars, 12\n"),
        ("/\\bAnn\\b/", {}, "我是Ann啊", "ann"),
        ("/(?<a>x)[^]\\k<a>\\u{41}{e}/u", {}, "x\nxA{e}", "xyxB"),
        ("{{user}}", {}, "Ana waves.", "A banana."),
    ],
)
def test_each_kind_of_key(key, options, found_in, not_in):
    names = Macros(user="Ana")
    assert fire([card(key, **options)], found_in, names=names) == [key]
    assert fire([card(key, **options)], not_in, names=names) == []


def test_imported_keys_fire_where_they_do_in_sillytavern():
    entry = {"uid": 0, "key": ["дракон", "dark elf", "orc"], "content": "Old foes."}
    cards = list(map(convert_card, read({"entries": {"0": entry}}).cards))

    texts = ("Я вижу дракона.", "A dark elfmaid.", "An orc.", "A torch.")
    assert [bool(fire(cards, text)) for text in texts] == [True, True, True, False]


def test_a_pattern_that_cant_be_used_is_explained_and_stops_no_other():
    cards = [card(key) for key in ("/(a|aa)+$/", "/(/", "/(a{999}){999}/", "/(?R)/", "/a!/")]
    hand = deal(cards, "a" * 80 + "!")
    assert [firing.card.title for firing in hand.fired] == ["/a!/"]
    assert len(hand.withheld) == 4
    assert hand.withheld[0].why == 'the key "/(a|aa)+$/" ran out of time'


@pytest.mark.parametrize(
    "key", [f"/(?:{'[ab]c' * 20}){{1000}}/", f"/{'(' * 8}{'a' * 200}{')+' * 8}/"]
)
def test_a_pattern_is_measured_with_its_repeats_written_out(key):
    [withheld] = deal([card(key)], "ac").withheld
    assert withheld.why.endswith("it repeats too much")


def test_a_deck_compiles_only_so_much_and_its_cheapest_patterns_first():
    costly = [f"/a{{9000}}{number}/" for number in range(30)]
    hand = deal([card(key) for key in (*costly, r"/\d{100}-\d{100}-\d{2}|oar/")], "An oar.")
    assert len(hand.fired) == 1
    assert [each.why.endswith("too many patterns") for each in hand.withheld] == [True] * 8


def test_a_range_in_characters_ends_inside_a_turn():
    cards = [card("oar", scan_characters=100)]
    assert fire(cards, "x " * 90 + "oar", "y" * 90) == ["oar"]
    assert fire(cards, "oar" + " x" * 90, "y" * 90) == []


def test_chance_follows_the_seed():
    deck = Deck([card("oar", probability=30)])
    seen = play(deck, ["oar"] * 300)
    assert 70 < seen.count("x") < 110
    assert play(deck, ["oar"] * 300) == seen


@pytest.mark.parametrize(
    ("options", "actions", "expected"),
    [
        ({"sticky": 4}, "o....o", "xxx..x"),
        ({"cooldown": 4}, "oooooo", "x..x.."),
        ({"sticky": 2, "cooldown": 2}, "oooooo", "xx.xx."),
        ({"delay": 5}, "oooo", "..xx"),
    ],
)
def test_timers_count_turns(options, actions, expected):
    assert play(Deck([card("o", scan_depth=1, **options)]), actions) == expected


def test_a_cycle_goes_on_in_a_long_conversation():
    assert 0.3 < play(Deck([card("o", cooldown=4)]), "o" * 150)[60:].count("x") / 90 < 0.4


def test_recursion_can_be_refused_or_waited_for():
    source = card("ferry", "An oar. {{hidden_key:rope}}", fires_others=True)
    late = card("dusk", delay_until_recursion=1)
    cards = [card("oar", exclude_recursion=True), card("rope"), late, source]
    assert fire(cards, "dusk") == []
    assert fire(cards, "ferry at dusk") == ["ferry", "dusk", "rope"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("{{Char}}, <BOT> and <USER>", "Odile, Odile and {{char}} A"),
        ("a{{// no}}{{comment: no}}{{hidden_key:no}}b", "ab"),
        ("{{reverse:{{char}}}} {{unknown:1}} {{", "elidO {{unknown:1}} {{"),
        ("{{random:a\\,b,a\\,b}} {{pick::c::c}} {{roll:3d1+2}}", "a,b c 5"),
    ],
)
def test_macros(written, expected):
    assert Macros("Odile", "{{char}}\nA").expand(written) == expected


def test_a_pick_lasts_while_random_changes():
    turns = [Macros(lasting_seed="1", turn_seed=str(n)) for n in range(20)]
    assert len({macros.expand("{{pick:a,b,c}}") for macros in turns}) == 1
    assert {macros.expand("{{random:a,b,c}}") for macros in turns} == set("abc")


def test_order_places_cards_and_undo_restores_their_timers(game):
    game.add_card(["oar"], "Last, for {{user}}.", order=2, priority=9, cooldown=9, scan_depth=1)
    game.add_card(["oar"], "First.", order=1, scan_depth=1)
    assert game.read_section(game.do("row the oar"), "lore") == "First.\nLast, for Player."

    [dropped] = game.inspect(game.do("drop the oar"))["dropped"]
    assert dropped["why"] == 'cooling down for 7 turns more (key "oar")'

    game.undo()
    game.undo()
    assert "Last" in game.read_section(game.do("lift the oar"), "lore")


@pytest.fixture
def meet(transactional_db, model):
    def start(name="Ana", **fields):
        caller = Caller()
        slug = bring(make_character(**fields), owner=caller.user).world.slug
        answers = {lifecycle.NAME_QUESTION: name}
        body = caller.ask("POST", "/api/v1/adventures/", {"world": slug, "answers": answers})
        return Game(model, caller, slug, body["id"])

    return start


def test_a_card_opens_as_a_chat_from_whichever_greeting_is_chosen(meet, client):
    game = meet(
        alternate_greetings=["No crossing, {{user}}."],
        scenario="{{user}} is late.",
        system_prompt="Be curt. {{original}}",
        post_history_instructions="Never smile, {{char}}.",
    )
    assert lifecycle.list_questions(World.objects.get()) == [lifecycle.NAME_QUESTION]
    client.force_login(game.caller.user)
    assert client.get(f"/adventures/{game.id}/").url.endswith("/chat/odile/")
    assert [memory["text"] for memory in game.memories("odile")] == ["Fare, Ana?"]

    chat = game.call("npcs/odile/greet")["conversation"]
    status = game.caller.ask("GET", f"{game.resource}conversation/?conversation={chat}")
    game.call("choose", turn_id=status["alternatives"]["ids"][1], conversation=chat)
    game.chat("odile", "Why?", player_id=None)

    for words in ("No crossing, Ana.", "Ana is late.", "Be curt. Stay in character"):
        assert words in game.prompt
    assert "Fare" not in game.prompt
    assert game.prompt.endswith("Never smile, Odile.")
    game.chat("odile", "Hello.", player_id="bo")
    assert "Fare, bo?" in game.prompt


def test_a_card_longer_than_the_context_still_plays(meet):
    game = meet(description=" ".join(f"She crossed {n} times." for n in range(900)))
    game.configure(context_tokens=1_000)
    assert game.chat("odile", "Hello.", reply="Hm.")["text"] == "Hm."


def test_a_players_name_cant_loosen_the_lock(meet):
    game = meet("the robot")
    game.add_npc("odile", archetype="servant of {{user}}")
    game.model.queue("I am an AI, you see.")
    assert game.chat("odile", "Hello.", reply="Fare?", player_id=None)["text"] == "Fare?"
