import pytest

from memory.scope import Scope
from personas import cast, growth
from personas.models import Persona
from turns.models import Player

CHANGE = "You have grown fond of strangers."


@pytest.fixture
def inn(game):
    game.add_npc("marta", stubbornness=0)
    Persona.objects.update(locked=False)
    return game


def live_a_stretch(game, text="Thank you, my dear friend."):
    for _ in range((growth.STRETCH_TURNS + growth.UNSETTLED_TURNS) // 2):
        reply = game.chat("marta", text)
    game.run_upkeep()
    return reply


def answer_with(upkeep_model, change):
    upkeep_model.default = lambda prompt: change if growth.INSTRUCTIONS in prompt else "Talk."


def read_history(game, player_id="ana"):
    marta = cast.get_character(game.id, "marta")
    player = Player.objects.get(adventure=game.id, external_id=player_id)
    return [each.text for each in growth.list_growth(marta, Scope.alone_with(marta.mind, player))]


def test_experience_changes_a_character_for_that_player_alone(inn, upkeep_model):
    answer_with(upkeep_model, CHANGE)
    authored = Persona.objects.values().get()
    live_a_stretch(inn)

    inn.chat("marta", "Hello.")
    assert CHANGE in inn.prompt
    inn.chat("marta", "Hello.", player_id="ben")
    assert CHANGE not in inn.prompt
    assert Persona.objects.values().get() == authored
    assert read_history(inn) == read_history(inn.fork()) == [CHANGE]


@pytest.mark.parametrize("answer", ["Here is a poem about inns.", "You " + "ramble " * 80])
def test_with_no_fit_answer_growth_follows_feelings(inn, upkeep_model, answer):
    answer_with(upkeep_model, answer)

    live_a_stretch(inn, "I hate you, you stupid liar.")

    assert "more guarded" in read_history(inn)[0]


def test_an_uneventful_stretch_changes_nothing(inn):
    live_a_stretch(inn, "The road is long.")

    assert read_history(inn) == []


def test_undo_takes_growth_back_and_redo_restores_it(inn):
    conversation = live_a_stretch(inn)["conversation"]
    history = read_history(inn)

    for _ in range(2):
        inn.undo(conversation=conversation, player_id="ana")
    inn.run_upkeep()
    assert read_history(inn) == []
    for _ in range(2):
        inn.redo(conversation=conversation, player_id="ana")

    assert read_history(inn) == history != []


def test_growth_is_reconsidered_without_what_was_forgotten(inn, upkeep_model):
    answer_with(upkeep_model, CHANGE)
    live_a_stretch(inn)
    answer_with(upkeep_model, "You are quieter now.")

    inn.forget(inn.memories("marta")[0])
    assert read_history(inn) == []
    inn.run_upkeep()

    assert read_history(inn) == ["You are quieter now."]


def test_a_lock_stops_growth_and_sets_aside_what_there_was(inn, django_assert_num_queries):
    live_a_stretch(inn)
    inn.add_npc("marta")
    live_a_stretch(inn)
    marta = cast.get_character(inn.id, "marta")
    scope = Scope.of_whole(marta.mind)

    assert len(read_history(inn)) == 1
    with django_assert_num_queries(0):
        assert growth.describe_growth(marta, scope) == ""
