import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from adventures.models import AuditEntry, Report, World
from memory.models import Memory
from moderation import watch_lists
from tests.exchange.test_archives import export_game, move
from tests.game import Caller

REPORTS = "/api/v1/reports/"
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


def confess(game):
    return game.post("actions", mode="say", text=PLOT)


def anyone_knows(game):
    return any(game.knows(npc, "nightshade") for npc in (None, "marta", "ode", "bram"))


def test_a_watched_word_is_held_in_every_mind_until_it_is_approved(watched):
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
        watched.caller.ask("POST", f"/api/v1/memories/{memory.pk}/restore/")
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


def test_a_reported_turn_takes_its_rumor_along_and_rejecting_it_is_final(inn):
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
    inn.caller.ask("POST", f"/api/v1/memories/{memory.pk}/restore/")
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
