import gzip

from tests.exchange.test_archives import export_game, move
from turns.models import StandingDirection, Turn


def test_what_a_guest_says_out_of_character_stays_theirs_in_every_copy(host, guest):
    for game, word in ((guest, "sleet"), (host, "thunder")):
        game.do("wait")
        game.caller.ask("PUT", f"{game.url}direction", {"text": f"Bring {word}."})
        reply = game.do("look up")
        assert word in game.prompt
        assert word not in str(host.inspect(reply))
        game.act("ooc", f"Is that {word}?", reply=f"Yes, {word}.")
    assert "sleet" not in f"{host.prompt} {host.turns} {host.status}"

    fork, archive = host.fork(), export_game(host)

    assert b"sleet" not in gzip.decompress(archive)
    for copy in (fork, move(host, archive)):
        assert copy.status["direction"] == {"text": "Bring thunder.", "turns_left": 2}
        assert copy.story[-2:] == ["Is that thunder?", "Yes, thunder."]
    assert StandingDirection.objects.filter(text__contains="sleet").count() == 1
    assert Turn.objects.filter(text__contains="sleet").count() == 2


def test_an_answer_out_of_character_can_be_reported_and_loses_an_erased_players_words(host):
    host.act("say", "I come from Zanzibar.", player_id="bo")
    answer = host.act("ooc", "Where is he from?", reply="It rains. He comes from Zanzibar.")

    host.caller.ask("DELETE", f"{host.url}players/bo")

    assert host.story[-1] == "It rains."
    report = {"adventure": host.id, "turn": answer["turn_id"], "reason": "Wrong."}
    host.caller.ask("POST", "/api/v1/reports/", report)
    host.act("ooc", "Really?")
    assert "It rains." not in host.prompt
