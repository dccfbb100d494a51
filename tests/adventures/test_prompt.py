import json
from random import Random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from adventures.state.prompt_text import ASK_FOR_CHANGES
from inference.tokens import count_tokens


def test_the_classic_layout(start_game):
    game = start_game(
        instructions="Be brief.",
        plot_essentials="You are a spy.",
        authors_note="Tense.",
        front_memory="It is raining.",
        layout="classic",
    )
    game.add_card(["porter"], "The porter is deaf.")
    game.act("say", "Hello", reply="A porter appears.")

    game.do("wave")

    request = game.model.requests[-1]
    assert request.system == "Be brief."
    assert [part.text for part in request.parts] == [
        "You are a spy.",
        "World Lore:\nThe porter is deaf.",
        f"Game State:\n{ASK_FOR_CHANGES}",
        'Recent Story:\nYou stand at the gate.\n> You say, "Hello."\nA porter appears.',
        "[Author's note: Tense.]",
        "> You wave.",
        "It is raining.",
    ]


def test_a_creators_edit_reaches_the_adventure_unless_the_player_overrode_it(start_game):
    game = start_game(plot_essentials="Old plot.", authors_note="Old note.")
    game.configure(authors_note="My note.")
    edit = {"plot_essentials": "New plot.", "authors_note": "New note."}
    game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/", edit)

    game.do("wait")
    assert "New plot." in game.prompt
    assert "My note." in game.prompt

    game.configure(authors_note=None)
    game.do("wait")
    assert "New note." in game.prompt


def test_a_card_can_be_changed_for_one_adventure(game):
    card = game.add_card(["gate"], "The gate is iron.")
    game.do("wait")
    own = game.add_card(
        ["gate"], "The gate is gold.", world=None, adventure=game.id, replaces=card["id"]
    )

    game.do("wait")
    assert "gold" in game.prompt
    assert "iron" not in game.prompt

    game.caller.ask("DELETE", f"/api/v1/cards/{own['id']}/")
    game.do("touch the gate")
    assert "iron" in game.prompt


def test_answers_fill_the_worlds_questions(start_game):
    game = start_game(plot_essentials="You are a ${trade?}.", answers={"trade?": "smith"})

    game.do("wait")

    assert "You are a smith." in game.prompt


def test_a_premise_is_enough_to_start(game):
    started = game.caller.ask("POST", "/api/v1/adventures/", {"premise": "A heist on the moon."})

    assert (started["name"], started["world"]) == ("A heist on the moon.", None)
    assert started["plot_essentials"] == "A heist on the moon."


def test_low_cards_go_first_and_the_inspector_says_why(game):
    game.configure(context_tokens=1000, layout="classic")
    game.add_card(["gate"], "Low. " * 200, priority=1)
    game.add_card(["gate"], "High. " * 150, priority=5)
    game.add_card([], "Always. " * 100, always_on=True, priority=-9)

    context = game.inspect(game.do("wait"))

    [lore] = [section for section in context["sections"] if section["name"] == "lore"]
    assert [item["why"] for item in lore["items"]] == ["always on", 'key "gate"']
    assert "High." in game.prompt
    assert [(item["label"][:4], item["why"][:7]) for item in context["dropped"]] == [
        ("Low.", "no room")
    ]


def test_a_part_that_cannot_fit_is_named(start_game):
    game = start_game(plot_essentials="word " * 2000)
    game.configure(context_tokens=1000)

    response = game.post("actions", mode="do", text="wait")

    assert response.status_code == 422
    assert "plot essentials" in response.json()["detail"]
    assert not game.model.requests


@pytest.mark.parametrize("seed", range(6))
def test_the_prompt_never_passes_the_budget(start_game, seed):
    rng = Random(seed)

    def write(most_words):
        words = rng.choices(["gate", "Ölmühle", "龙门客栈", "1999", "🙂", "and"], k=most_words)
        return " ".join(words[: rng.randint(1, most_words)]) + "."

    game = start_game(opening=write(900), plot_essentials=write(50), authors_note=write(20))
    for _ in range(12):
        game.add_card(["gate"], write(150), always_on=rng.random() < 0.2)

    for _ in range(12):
        budget = rng.choice([1000, 1000, 1500, 3000])
        game.configure(context_tokens=budget, layout=rng.choice(["classic", "cached"]))
        reply = game.act("story", write(80), reply=write(400))
        assert count_tokens(game.prompt) <= game.inspect(reply)["total_tokens"] <= budget


def test_an_imported_card_with_no_keys_stays_silent(game):
    book = {"entries": {"0": {"comment": "Ending", "key": [], "content": "The cook did it."}}}
    file = SimpleUploadedFile("book.json", json.dumps(book).encode())
    body = {"file": file, "world": game.world}
    assert Client().post("/api/v1/imports/", body, headers=game.caller.headers).status_code == 201

    game.do("guess the ending")

    assert "cook" not in game.prompt


def test_a_card_with_no_keys_fires_on_its_title(game):
    game.add_card([], "It burned in May.", title="Old Mill")
    game.add_card(["ferry"], "It sails at nine.", title="Mill")

    game.do("look at the old mill")

    assert "It burned in May." in game.prompt
    assert "It sails at nine." not in game.prompt
