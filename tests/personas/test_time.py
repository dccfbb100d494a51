from datetime import UTC, datetime, timedelta

import pytest

from tests.game import Game

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)


def on_day(day, hours=0):
    return (MONDAY + timedelta(days=day, hours=hours)).isoformat()


@pytest.fixture
def real(game):
    real = Game.start(game.model, clock="real")
    real.add_npc("marta")
    return real


def set_zone(game, name):
    return game.caller.send("PUT", game.url + "time-zone", {"player_id": "ana", "time_zone": name})


def observe(game, *told):
    events = [{"speaker": "ana", "text": text, "at": at} for text, at in told]
    game.call("npcs/marta/observe", player_id="ana", events=events)


def recall(game, query, at):
    found = game.call("npcs/marta/recall", player_id="ana", query=query, at=at, limit=3)
    return [memory["text"] for memory in found["memories"]]


def tell_three_weeks(game):
    small_talk = "I can tell you that the last pie of the week was number {}, and rather dry."
    observe(
        game,
        *[(small_talk.format(number), on_day(0)) for number in range(30)],
        ("My dad died yesterday.", on_day(9)),
        *[(small_talk.format(number), on_day(14)) for number in range(30, 90)],
    )


def test_a_character_knows_the_date_in_the_players_zone_and_how_long_they_were_away(real):
    set_zone(real, "Asia/Tokyo")
    real.chat("marta", "Hello.", at=on_day(0))

    reply = real.chat("marta", "I am back.", at=on_day(14, hours=7))

    assert real.read_section(reply, "time") == (
        "[For ana it is now Tuesday 2026-03-17, 01:00. "
        "Until now, ana had not spoken with you for 2 weeks.]"
    )


def test_an_absence_is_known_in_a_fresh_scene_too(real):
    real.add_npc("mei", description="Idle for {{idle_duration}}.")
    real.chat("mei", "Hello.", at=on_day(0))
    real.call("npcs/mei/scenes", player_id="ana")

    real.chat("mei", "I am back.", at=on_day(14))

    assert "had not spoken with you for 2 weeks" in real.prompt
    assert "Idle for 2 weeks." in real.prompt


def test_talk_out_of_character_takes_none_of_the_storys_time(inn):
    inn.act("say", "Marta, good evening.")
    for _ in range(4):
        inn.act("ooc", "Who is she?")

    inn.act("say", "Marta, a room?")

    assert "without you" not in inn.prompt


def test_a_gap_is_marked_in_the_history_and_the_cached_prefix_holds(real):
    real.chat("marta", "Hello.", at=on_day(0))
    real.chat("marta", "I am back.", at=on_day(3))
    before = real.read_section(real.chat("marta", "Tea?", at=on_day(3)), "recent")

    after = real.read_section(real.chat("marta", "Again.", at=on_day(20)), "recent")

    assert before.startswith("[Monday 2026-03-02, 09:00]\nana: Hello.\n")
    assert "\n[3 days later: Thursday 2026-03-05, 09:00]\nana: I am back." in before
    assert before.count("later") == 1
    assert after.startswith(before)


@pytest.mark.parametrize(
    "question",
    [
        "what did i tell you last week?",
        "¿qué te dije la semana pasada?",
        "Was habe ich dir letzte Woche erzählt?",
        "Что я говорил на прошлой неделе?",
        "我上周跟你说了什么？",
    ],
)
def test_last_week_finds_that_week(real, question):
    tell_three_weeks(real)

    assert recall(real, question, on_day(15))[0] == "My dad died yesterday."


@pytest.mark.parametrize("layout", ["cached", "classic"])
def test_a_recalled_memory_comes_with_its_age_and_its_dates(real, layout):
    real.configure(context_tokens=1_200, layout=layout)
    tell_three_weeks(real)

    reply = real.chat("marta", "what did i tell you last week?", at=on_day(15))

    told = "- (2026-03-11 09:00, 6 days ago) ana: My dad died yesterday (2026-03-10)."
    assert told in real.read_section(reply, "memories")


def test_yesterday_is_the_players_own(real):
    observe(real, ("The cat ran off.", on_day(0, hours=14)), ("I sold the cow.", on_day(1, 14)))
    assert recall(real, "And yesterday?", on_day(2))[0] == "I sold the cow."

    set_zone(real, "Asia/Tokyo")

    assert recall(real, "And yesterday?", on_day(2))[0] == "The cat ran off."


def test_a_notebook_line_says_how_old_it_is(real):
    real.chat("marta", "Remember that I hate eels.", at=on_day(0))

    reply = real.chat("marta", "What is for supper?", at=on_day(21))

    assert "eels. (learned 3 weeks ago)" in real.read_section(reply, "notebook_long_term")


def test_story_time_has_no_calendar_and_counts_turns(game):
    game.add_npc("marta")
    game.configure(context_tokens=1_000)
    game.chat("marta", "The astrolabe is under the oak.", at=on_day(0))
    observe(game, *[(f"Pie number {n} is rather dry, I find.", on_day(1)) for n in range(60)])

    reply = game.chat("marta", "Where is the astrolabe?", at=on_day(14))

    assert "- (about 60 turns ago) ana: The astrolabe" in game.read_section(reply, "memories")
    assert "2026-03-16" not in game.prompt


def test_on_story_time_a_character_knows_the_hour_and_that_the_story_went_on(game):
    state = {"location": "the inn", "fields": {"time": {"value": "dusk", "shared": True}}}
    story = Game.start(game.model, state=state, places="the inn\nthe pier")
    story.add_npc("marta", place="the inn")
    story.act("say", "Marta, wait here.")
    for _ in range(5):
        story.do("fish", place="the pier")

    reply = story.act("say", "Marta, I am back.", place="the inn")

    assert story.read_section(reply, "time") == "[Time in the story: time dusk]"
    assert "about 10 turns of the story, without you" in story.read_section(reply, "action")


def test_a_world_changes_its_clock_and_bad_values_are_refused(game):
    game.add_npc("marta")
    world = f"/api/v1/worlds/{game.world}/"
    assert game.caller.ask("GET", world)["clock"] == "story"
    assert game.caller.send("PATCH", world, {"clock": "lunar"}).status_code == 400
    assert set_zone(game, "../etc/passwd").status_code == 400
    assert game.post("npcs/marta/chat", player_id="ana", text="Hi", at="soon").status_code == 400

    game.caller.ask("PATCH", world, {"clock": "real"})

    assert "Monday 2026-03-02" in game.read_section(game.chat("marta", "Hi", at=on_day(0)), "time")


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_the_ends_of_the_calendar_fail_no_reply(real, zone):
    set_zone(real, zone)
    for at in ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"):
        text = "Was it last year, this week, tomorrow or in June?"
        assert not real.chat("marta", text, at=at)["degraded"]
        assert recall(real, text, at)


def test_a_row_of_the_timeline_says_who_spoke_and_is_no_stub(game):
    game.add_npc("marta")
    game.chat("marta", "hello, Marta. how is the soup?")

    assert game.memories("marta")[0]["short_line"] == "ana: hello, Marta. how is the soup?"
