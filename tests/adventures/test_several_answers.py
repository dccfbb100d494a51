import pytest

from inference.interface import Failure, ModelError
from turns.models import Turn

BOTH = "Marta, Ode, what do you both think?"


@pytest.fixture(params=["story", "group"])
def say(request, inn):
    """Speak to Marta and Ode, in the story and in a group chat alike."""
    route, fixed = "actions", {"mode": "say"}
    if request.param == "group":
        group = inn.call("groups", npcs=["marta", "ode"], player_id="ana")
        route, fixed = f"groups/{group['id']}/lines", {}

    def send(text, *replies, **more):
        inn.model.queue(*replies)
        return inn.call(route, text=text, player_id="ana", **fixed, **more)

    return send


def list_lines(reply):
    return [(line["npc"], line["text"]) for line in [*reply["before"], reply]]


def list_replies(reply):
    path = Turn.objects.filter(conversation=reply["conversation"], active=True, mode="reply")
    return list(path.order_by("depth").values_list("text", flat=True))


@pytest.mark.parametrize(
    "text",
    ["Thanks, Ode. Marta, who has the key?", "marta what do you think", "Where is the key, Marta?"],
)
def test_a_typed_name_beats_the_one_left_over(say, text):
    assert list_lines(say(text, "Not I.", default_to="ode")) == [("marta", "Not I.")]


def test_both_answer_in_turn_each_from_its_own_mind(inn, say):
    inn.call("npcs/marta/observe", events=[{"speaker": "Bram", "text": "The zircon is fake."}])

    reply = say("Marta, Ode, what of the zircon?", "I doubt it.", "So do I.")

    assert list_lines(reply) == [("marta", "I doubt it."), ("ode", "So do I.")]
    first, second = inn.model.prompts[-2:]
    assert "is fake" in first
    assert "is fake" not in second
    assert "I doubt it." in second


def test_undo_retry_and_a_repeat_take_both_lines_as_one_answer(inn, say):
    reply = say(BOTH, "Yes.", "No.", request_id="once")
    here = {"conversation": reply["conversation"], "player_id": "ana"}
    assert list_lines(say(BOTH, request_id="once")) == list_lines(reply)

    inn.model.queue("Maybe.", "Never.")
    assert list_lines(inn.retry(**here)) == [("marta", "Maybe."), ("ode", "Never.")]
    inn.call("choose", turn_id=reply["before"][0]["turn_id"], **here)
    assert list_replies(reply) == ["Yes.", "No."]
    inn.undo(**here)
    assert list_replies(reply) == []
    inn.redo(**here)
    assert list_replies(reply) == ["Yes.", "No."]


def test_the_first_line_stands_when_the_second_fails(say):
    reply = say(BOTH, "Yes.", ModelError(Failure.TIMEOUT, "Too slow."))

    assert list_lines(reply) == [("marta", "Yes.")]
    assert "didn't answer" in reply["warnings"][0]
    assert say("Ode, well?", "No.")["npc"] == "ode"


def test_a_chosen_name_gets_the_only_answer(say):
    assert list_lines(say(BOTH, "Yes.", to="marta")) == [("marta", "Yes.")]
