from adventures.models import Adventure
from adventures.search import search_adventures


def is_found(text, user):
    return search_adventures(Adventure.objects.all(), text, user).exists()


def test_an_action_is_found_as_it_reads_on_the_page(inn):
    inn.do("look around")
    inn.do("I open my bag")
    inn.act("say", "Good evening", to="ode")

    for line in ("You look around", "You open your bag.", 'You say to Ode, "Good evening."'):
        assert is_found(line, inn.caller.user)
    assert not is_found("You look away", inn.caller.user)
    assert not is_found("You whisper to", inn.caller.user)


def test_a_whisper_is_found_only_by_its_player(inn, stranger):
    inn.whisper("marta", "I took the ledger.")

    assert is_found("ledger", inn.caller.user)
    assert not is_found("ledger", stranger.user)
