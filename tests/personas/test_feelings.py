def read(game, npc, player_id="ana"):
    return game.caller.ask("GET", f"{game.url}npcs/{npc}?player_id={player_id}")


def test_stubbornness_and_attachment_set_the_pace_of_trust(game):
    traits = {
        "anxious": {"attachment_style": "anxious", "stubbornness": 0.1},
        "secure": {"attachment_style": "secure", "stubbornness": 0.1},
        "avoidant": {"attachment_style": "avoidant", "stubbornness": 0.1},
        "mule": {"attachment_style": "avoidant", "stubbornness": 0.9},
    }
    for npc, each in traits.items():
        game.add_npc(npc, **each)
        game.chat(npc, "Thank you, you are so kind.")

    anxious, secure, avoidant, mule = (read(game, npc)["trust"] for npc in traits)

    assert anxious > secure > avoidant > mule > 0


def test_an_insult_sours_one_players_talk_until_it_is_undone(game):
    game.add_npc("marta", stubbornness=0)

    conversation = game.chat("marta", "Shut up, you liar.")["conversation"]

    assert "Your mood: wary" in game.prompt
    assert read(game, "marta")["trust"] < 0
    assert (read(game, "marta", "bo")["mood"], read(game, "marta", "bo")["trust"]) == ("calm", 0)
    game.undo(conversation=conversation)
    assert (read(game, "marta")["mood"], read(game, "marta")["trust"]) == ("calm", 0)


def test_a_game_can_set_place_mood_and_trust(game):
    game.add_npc("marta")
    game.chat("marta", "Thank you.")
    changes = {"place": "cellar", "mood": "giddy", "trust": 0.9}

    game.caller.ask("PATCH", f"{game.url}npcs/marta?player_id=ana", changes)

    assert read(game, "marta").items() >= changes.items()
    game.chat("marta", "Well?")
    assert "giddy. You trust ana." in game.prompt
