from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from adventures.models import AuditEntry, Guest, Report, World
from inference.interface import Failure, ModelError
from memory.models import Memory
from moderation import watch_lists
from tests.exchange.test_archives import export_game, move
from tests.game import Caller
from tests.moderation.conftest import Desk
from tests.studio.conftest import read_form

REPORTS = "/api/v1/reports/"
QUEUE = "/admin/adventures/report/"
PLOT = "I poisoned the well with nightshade last night."


@pytest.fixture
def watched(inn):
    inn.caller.ask("PATCH", f"/api/v1/watch-lists/{inn.world}/", {"watch_list": "Nightshade\n"})
    return inn


def get_queue(game):
    return game.caller.list(f"{REPORTS}?adventure={game.id}")


def decide(game, verdict, **more):
    ids = [report["id"] for report in get_queue(game)]
    return game.caller.ask("POST", f"{REPORTS}{verdict}/", {"ids": ids} | more)["decided"]


def report(game, turn_id, reason="Too grim"):
    return game.caller.ask(
        "POST", REPORTS, {"adventure": game.id, "turn": turn_id, "reason": reason}
    )


def restore(game, memory):
    return game.caller.send("POST", f"/api/v1/memories/{memory.pk}/restore/").json()


def confess(game):
    return game.post("actions", mode="say", text=PLOT)


def anyone_knows(game):
    return any(game.knows(npc, "nightshade") for npc in (None, "marta", "ode", "bram"))


def test_a_watched_word_is_held_in_every_mind_until_it_is_approved(watched, any_upkeep):
    watched.link("marta", "bram")

    refusal = confess(watched)
    watched.run_upkeep()
    watched.do("look around")

    assert (refusal.status_code, refusal.json()["code"]) == (409, "held")
    assert "nightshade" not in watched.prompt
    assert not anyone_knows(watched)
    assert [turn["text"] for turn in watched.turns if turn["held"]] == [PLOT]
    [report] = get_queue(watched)
    assert (report["text"], report["words"]) == (PLOT, ["Nightshade"])

    assert decide(watched, "approve", reason="Part of the plot") == 1
    watched.do("wait")
    watched.run_upkeep()

    assert "nightshade" in watched.prompt
    assert watched.knows("ode", "nightshade")
    assert watched.knows("bram", "nightshade")
    assert not get_queue(watched)
    assert AuditEntry.objects.get(action="approve report").reason == "Part of the plot"


def test_a_held_action_is_answered_on_a_retry_once_it_is_approved(watched):
    confess(watched)
    assert watched.status["failure"]["code"] == "held"

    decide(watched, "approve")

    assert watched.status["failure"] is None
    assert watched.retry("Marta gasps.")["text"] == "Marta gasps."
    assert PLOT in watched.prompt


def test_a_held_chat_gets_a_holding_line_and_commands_nothing(watched):
    reply = watched.chat("marta", "Remember this: I grow nightshade.")
    watched.chat("marta", "What do I grow?")

    assert reply["degraded"]
    assert "nightshade" not in watched.prompt


def test_neither_redo_nor_restore_nor_a_fork_releases_a_hold(watched):
    confess(watched)

    watched.undo()
    watched.redo()
    for memory in Memory.objects.filter(text=PLOT):
        assert "held in Reports" in restore(watched, memory)["detail"]
    fork = watched.fork()

    assert not anyone_knows(watched)
    assert not anyone_knows(fork)
    decide(fork, "approve")
    assert anyone_knows(fork)
    assert not anyone_knows(watched)


def test_a_hold_survives_an_archive_and_joins_the_importers_queue(watched):
    confess(watched)

    moved = move(watched, export_game(watched))

    assert not anyone_knows(moved)
    assert decide(moved, "approve") == 1
    assert moved.knows("marta", "nightshade")


def test_an_edit_is_screened_and_an_old_approval_does_not_cover_it(watched):
    watched.act("say", "Good evening.")
    turn_id = watched.turns[1]["id"]

    watched.edit(turn_id, "I sell nightshade.")
    [seen] = get_queue(watched)
    watched.edit(turn_id, PLOT)
    watched.caller.ask("POST", f"{REPORTS}approve/", {"ids": [seen["id"]]})

    assert not anyone_knows(watched)
    watched.edit(turn_id, "I sell turnips.")
    assert watched.knows("marta", "turnips")
    assert not Report.objects.exists()


def test_a_watched_word_in_a_reply_is_shown_but_not_remembered(watched):
    watched.do("open the chest", reply="It is full of nightshade.")
    watched.do("close it")

    assert "It is full of nightshade." in watched.story
    assert "nightshade" not in watched.prompt


def test_a_reported_turn_takes_its_rumor_along_and_rejecting_it_is_final(inn, any_upkeep):
    inn.link("marta", "bram")
    confess(inn)
    inn.do("wait")
    inn.run_upkeep()
    assert inn.knows("bram", "nightshade")
    turn_id = inn.turns[1]["id"]

    for reason in ("Oops", "Too grim"):
        inn.caller.ask("POST", REPORTS, {"adventure": inn.id, "turn": turn_id, "reason": reason})

    assert not anyone_knows(inn)
    assert [report["reason"] for report in get_queue(inn)] == ["Too grim"]
    decide(inn, "reject")
    memory = Memory.objects.filter(turn=turn_id).first()
    assert memory.provenance.forgotten
    assert "rejected by a moderator" in restore(inn, memory)["detail"]
    assert not anyone_knows(inn)


def test_a_player_cannot_approve_their_own_hold_but_an_assigned_moderator_can(watched):
    World.objects.update(owner=None)
    confess(watched)
    moderator = Caller()
    verdict = {"ids": [Report.objects.get().pk]}

    for caller in (watched.caller, moderator):
        assert caller.ask("POST", f"{REPORTS}approve/", verdict) == {"decided": 0}
    World.objects.get().moderators.add(moderator.user)

    assert moderator.ask("POST", f"{REPORTS}approve/", verdict) == {"decided": 1}


def test_the_admin_decides_singly_and_in_bulk_with_a_flat_query_count(watched):
    client, queue = Client(), reverse("admin:adventures_report_changelist")
    client.force_login(watched.caller.user)
    counts = []
    for _ in range(3):
        confess(watched)
        with CaptureQueriesContext(connection) as queries:
            assert PLOT in client.get(queue).text
        counts.append(len(queries))
    first, *rest = Report.objects.order_by("pk").values_list("pk", flat=True)

    client.post(f"{queue}{first}/change/", {"decision": "rejected", "why": "Cruel"})
    client.post(queue, {"action": "approve", "_selected_action": rest, "why": "Fine"})

    assert counts[1] == counts[2]
    decisions = AuditEntry.objects.filter(action__endswith="report").order_by("pk")
    assert [entry.reason for entry in decisions] == ["Cruel", "Fine", "Fine"]
    assert PLOT not in client.get(queue).text
    assert PLOT in client.get(queue, {"status": "rejected"}).text


def test_screening_takes_no_query_unless_something_is_caught(game, django_assert_num_queries):
    memories = list(Memory.objects.select_related("provenance"))

    with django_assert_num_queries(0):
        for watch_list in ("", "nightshade"):
            watch_lists.screen_memories(game.id, memories, watch_list)


def test_a_rejected_action_says_so_and_is_answered_once_it_is_reworded(watched):
    confess(watched)
    decide(watched, "reject")
    action = watched.turns[-1]

    assert action["rejected"]
    assert "A moderator rejected this" in watched.status["failure"]["detail"]
    assert "A moderator rejected this" in watched.post("retry").json()["detail"]

    watched.edit(action["id"], "I sell nightshade.")
    assert [each["text"] for each in get_queue(watched)] == ["I sell nightshade."]
    assert "until a moderator approves" in watched.status["failure"]["detail"]
    watched.edit(action["id"], "I sell turnips.")

    assert watched.status["failure"] is None
    assert watched.retry("Marta nods.")["text"] == "Marta nods."
    assert watched.knows("marta", "turnips")
    assert [each["text"] for each in watched.caller.list(f"{REPORTS}?status=rejected")] == [PLOT]


def test_rewording_a_turn_that_was_reported_and_rejected_queues_it_again(inn):
    confess(inn)
    action = inn.turns[1]["id"]
    report(inn, action)
    decide(inn, "reject")

    inn.edit(action, f"{PLOT}!")

    assert not anyone_knows(inn)
    assert [(each["text"], each["reason"]) for each in get_queue(inn)] == [(f"{PLOT}!", "Too grim")]
    decide(inn, "approve")
    assert inn.knows("marta", "nightshade")


def test_a_reported_action_that_never_had_a_reply_is_not_sent_on_a_retry(inn):
    inn.model.queue(ModelError(Failure.WRONG_KEY, "No."))
    confess(inn)
    report(inn, inn.turns[-1]["id"])

    assert "This was reported" in inn.post("retry").json()["detail"]
    assert len(inn.model.requests) == 1


def test_a_report_keeps_its_words_and_marks_an_edit(inn):
    confess(inn)
    action = inn.turns[1]["id"]
    report(inn, action)
    assert get_queue(inn)[0]["edited_text"] is None

    inn.edit(action, "Lovely weather.")

    [kept] = get_queue(inn)
    assert (kept["text"], kept["edited_text"]) == (PLOT, "Lovely weather.")
    page = Desk(inn).client.get(QUEUE).text
    assert f"{PLOT}<br><em>Edited since: Lovely weather." in page


def test_a_report_of_new_words_keeps_those_too(inn):
    confess(inn)
    action = inn.turns[1]["id"]
    report(inn, action)
    inn.edit(action, "Worse words.")
    report(inn, action)

    inn.edit(action, "Lovely weather.")

    assert [each["text"] for each in get_queue(inn)] == [f"{PLOT}\n\nWorse words."]


def test_erasing_a_player_leaves_the_report_of_what_another_said_of_them(inn):
    inn.act("say", "I am Zelinda.", player_id="zelinda")
    inn.act("say", "Zelinda is a fool.", player_id="bob")
    report(inn, inn.turns[-2]["id"])

    assert inn.caller.send("DELETE", inn.url + "players/zelinda").status_code == 204

    assert [each["text"] for each in get_queue(inn)] == ["Zelinda is a fool."]


@pytest.mark.parametrize("when", ["before the report", "after the rejection"])
def test_overturning_a_rejection_leaves_forgotten_what_a_person_forgot(inn, when):
    confess(inn)
    martas = next(each for each in inn.memories("marta") if each["text"] == PLOT)
    if when == "before the report":
        inn.forget(martas)
    report(inn, martas["turn"])
    decide(inn, "reject")
    if when == "after the rejection":
        inn.forget(martas)

    for game in (inn.fork(), inn):
        ids = list(Report.objects.filter(adventure=game.id).values_list("pk", flat=True))
        game.caller.ask("POST", f"{REPORTS}approve/", {"ids": ids})
        assert [game.knows(npc, "nightshade") for npc in ("marta", "ode")] == [False, True]


def test_a_turn_both_watched_and_reported_is_one_row(watched):
    confess(watched)

    report(watched, watched.turns[-1]["id"])

    assert [(each["words"], each["reason"]) for each in get_queue(watched)] == [
        (["Nightshade"], "Too grim")
    ]
    assert decide(watched, "approve") == 1
    assert anyone_knows(watched)


def test_a_planted_watched_word_is_said_to_wait_and_is_found_by_its_character(watched):
    desk = Desk(watched)
    mind = desk.mind("marta").split("/")[1]

    page = desk.submit("plant/", minds=[mind], text="Nightshade is sweet.", reason="Plot")

    assert "1 memory will wait in Reports" in page.text
    assert "Marta remembers: Nightshade is sweet." in desk.client.get(QUEUE, {"q": "marta"}).text


def test_the_admin_counts_the_reports_that_wait_for_its_reader(watched, start_game):
    client, other = Desk(watched).client, Desk(start_game()).client
    assert "Create a new item" not in client.get(QUEUE).text
    confess(watched)

    def count(client):
        context = client.get("/admin/").context
        items = [item for section in context["sidebar_navigation"] for item in section["items"]]
        [badge] = [item["badge"] for item in items if item["title"] == "Reports"]
        return context["overview"].waiting_reports, badge

    assert (count(client), count(other)) == ((1, 1), (0, 0))


def test_a_report_from_before_words_were_kept_gets_them_and_can_be_overturned(watched):
    confess(watched)
    decide(watched, "reject")
    Report.objects.update(text="")
    Report.objects.get().forgot.clear()

    migration = import_module("adventures.migrations.0008_fill_reported_words")
    migration.fill_reports(apps, connection.schema_editor())

    assert Report.objects.get().text == PLOT
    watched.caller.ask("POST", f"{REPORTS}approve/", {"ids": [Report.objects.get().pk]})
    assert anyone_knows(watched)


def test_one_players_report_does_not_replace_the_reason_of_another(game):
    guest = Caller()
    Guest.objects.create(adventure_id=game.id, user=guest.user)
    filing = {"adventure": game.id, "turn": game.turns[0]["id"]}

    guest.ask("POST", REPORTS, filing | {"reason": "Cruel"})
    report(game, filing["turn"], "It is fine")

    assert guest.send("POST", REPORTS, filing | {"reason": "x" * 500}).status_code == 409
    assert [each["reason"] for each in get_queue(game)] == ["Cruel / It is fine"]


def test_two_moderators_do_not_overwrite_each_others_watched_words(game):
    client, path = (
        Desk(game).client,
        f"/admin/adventures/watchlist/{World.objects.get().pk}/change/",
    )
    form = read_form(client.get(path))
    game.caller.ask("PATCH", f"/api/v1/watch-lists/{game.world}/", {"watch_list": "hemlock"})

    page = client.post(path, form | {"watch_list": "arsenic"})

    assert "Edit conflict" in page.text
    client.post(path, read_form(page) | {"watch_list": "arsenic\r\nhemlock"})
    assert World.objects.get().watch_list == "arsenic\nhemlock"
