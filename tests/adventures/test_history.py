import pytest

from adventures.models import Adventure
from adventures.play import history
from inference.interface import Failure, ModelError
from memory.models import Memory, Note
from turns.models import Conversation, Provenance, Turn

OPENING = "You stand at the gate."


def test_undo_and_redo_walk_the_whole_story(game):
    for number in range(3):
        game.do(f"step {number}", reply=f"Result {number}.")
    whole = game.story

    for _ in range(3):
        game.undo()
    assert game.story == [OPENING]
    assert game.post("undo").status_code == 409

    game.redo()
    assert game.story == whole[:3]
    game.redo()
    game.redo()
    assert game.story == whole
    assert game.post("redo").status_code == 409


def test_what_was_undone_leaves_the_prompt_and_a_new_action_ends_redo(game):
    game.do("steal the ledger", reply="A bell rings.")
    game.undo()

    game.do("wait")

    assert "ledger" not in game.prompt
    assert "bell" not in game.prompt
    assert game.post("redo").status_code == 409


def test_retry_keeps_every_alternative(game):
    first = game.do("knock", reply="Nobody comes.")
    game.retry("A porter comes.")
    assert "Nobody" not in game.prompt
    assert game.status["alternatives"]["index"] == 1

    game.call("choose", turn_id=first["turn_id"])
    game.undo()
    game.redo()

    assert game.story == [OPENING, "knock", "Nobody comes."]


def test_a_failed_retry_gives_the_old_reply_back(game):
    game.do("knock", reply="Nobody comes.")
    game.model.queue(ModelError(Failure.RATE_LIMIT, "Slow down."))

    assert game.post("retry").status_code == 503

    assert game.story == [OPENING, "knock", "Nobody comes."]
    assert game.status["failure"]["detail"] == "Slow down."


def test_the_best_candidate_is_shown_and_the_others_are_instant_retries(game):
    good = "The porter lifts his lantern and studies your face for a long moment."
    game.configure(candidates=3)
    game.model.queue("It is dark. It is dark. It is dark. It is dark.", good, "And then the")

    assert game.do("knock")["text"] == good
    spares = {game.retry()["text"], game.retry()["text"]}

    assert len(spares - {good}) == 2
    assert len(game.model.requests) == 3


def test_an_edit_changes_the_next_prompt_and_later_turns_stay(game):
    reply = game.do("knock", reply="A red door opens.")
    game.do("enter", reply="It is warm inside.")

    game.edit(reply["turn_id"], "A green door opens.")
    game.do("sit")

    assert "green door" in game.prompt
    assert "red door" not in game.prompt
    assert "warm inside" in game.prompt


def test_an_edit_never_overwrites_one_it_has_not_seen(game):
    turn = game.turns[0]
    game.edit(turn["id"], "From the other tab.")

    stale = {"text": "From this tab.", "revision": turn["revision"]}
    response = game.caller.send("PATCH", f"{game.resource}turns/{turn['id']}/", stale)

    assert response.status_code == 409
    assert game.story == ["From the other tab."]


def test_an_erased_turn_is_gone_even_after_undo_and_redo(game):
    reply = game.do("knock", reply="A red door opens.")
    game.erase(reply["turn_id"])
    game.undo()
    game.redo()

    game.do("sit")

    assert "red door" not in game.prompt
    assert game.story[:3] == [OPENING, "knock", "sit"]


def test_a_fork_goes_its_own_way(game):
    game.add_card(["gate"], "The gate is cursed.", world=None, adventure=game.id)
    first = game.do("knock", reply="It opens.")
    game.do("enter", reply="A trap!")
    calls = len(game.model.requests)

    fork = game.fork(turn_id=first["turn_id"])

    assert len(game.model.requests) == calls
    assert fork.story == [OPENING, "knock", "It opens."]
    assert fork.inspect({"turn_id": fork.turns[-1]["id"]})["sections"]
    fork.retry("It sticks.")
    assert "cursed" in fork.prompt
    assert "trap" not in fork.prompt
    fork.undo()
    assert game.story == [OPENING, "knock", "It opens.", "enter", "A trap!"]


def test_deleting_an_adventure_removes_its_rows_and_spares_its_fork(game):
    game.do("knock")
    game.retry()
    fork = game.fork()

    game.caller.ask("DELETE", game.resource)
    assert game.caller.send("GET", game.resource).status_code == 404
    game.run_upkeep()

    assert Adventure.objects.count() == 1
    assert Turn.objects.count() == Memory.objects.count() == 3
    assert Provenance.objects.count() == 3 + Note.objects.count()
    assert fork.retry("Still here.")["text"] == "Still here."


def test_an_erased_reply_is_no_page_among_the_alternatives(game):
    first = game.do("knock", reply="One.")["turn_id"]
    second = game.retry("Two.")["turn_id"]

    game.erase(second)
    assert game.status["alternatives"] == {"ids": [first], "index": 1}

    game.call("choose", turn_id=first)
    assert game.status["alternatives"] == {"ids": [first], "index": 0}


@pytest.mark.parametrize("premise", ["A dragon guards the pass.", "A dragon hunts {{user}}."])
def test_the_narrator_reads_only_the_new_words_of_an_edited_premise(game, premise):
    started = game.caller.ask("POST", "/api/v1/adventures/", {"premise": premise})
    story = type(game)(game.model, game.caller, None, started["id"])

    story.edit(story.turns[0]["id"], "A troll guards the bridge.")
    reply = story.do("wait")
    assert "dragon" not in story.prompt
    assert story.read_section(reply, "plot_essentials") == "A troll guards the bridge."

    story.configure(plot_essentials="Trolls fear goats.")
    story.erase(story.turns[0]["id"])
    story.do("wait")
    assert "bridge" not in story.prompt
    assert "Trolls fear goats." in story.prompt


def test_a_turn_names_the_corrected_memories_that_an_edit_would_replace(game):
    path = f"{game.resource}turns/{game.turns[0]['id']}/"
    assert game.caller.ask("GET", path)["corrections_at_risk"] == []

    [memory] = game.memories()
    game.caller.ask("PATCH", f"/api/v1/memories/{memory['id']}/", {"text": "The gate is red."})

    at_risk = game.caller.ask("GET", path)["corrections_at_risk"]
    assert at_risk == ["The corrected memory of this turn (Narrator)"]


def test_a_program_that_names_no_permissions_is_warned_and_obeyed(game):
    game.do("dig")

    with pytest.warns(DeprecationWarning, match="Pass `by`") as warned:
        history.undo(Conversation.objects.get(adventure=game.id))

    assert warned[0].filename == __file__
    assert game.story == ["You stand at the gate."]
