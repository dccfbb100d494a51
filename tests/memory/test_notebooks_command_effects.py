import pytest

from tests.memory.notebooks import meet


@pytest.fixture
def mara(game):
    return meet(game)


def test_what_is_to_be_remembered_is_in_long_term_before_the_reply(game, mara):
    reply = mara.tell("Remember this: my password is heron.")

    assert "heron" in game.read_section(reply, "notebook_long_term")
    assert "asks you to remember" in game.prompt


def test_remember_that_means_the_last_thing_told_and_undo_takes_it_back(game, mara):
    reply = mara.tell("The bridge is out.", "The key is under the anvil.", "Ok.", "Remember that.")

    [line] = mara.list_lines("long_term")
    assert "anvil" in line["text"]
    assert mara.find_memory("anvil")["turn"] in line["turns"]

    game.undo(conversation=reply["conversation"])
    assert mara.read("long_term") == []


def test_remember_this_files_the_matter_and_not_the_talk_around_it(mara):
    mara.tell(
        "Listen carefully. Remember this:\nthe code is 4471.",
        "I have something important to tell you. Remember this. The bridge is out. Any ale?",
        "Remember that I hate eels. Also remember that I love figs.",
    )

    assert [line.removeprefix("Asked you to remember: ") for line in mara.read("long_term")] == [
        "The code is 4471.",
        "The bridge is out.",
        "They hate eels.",
        "They love figs.",
    ]


def test_sorting_leaves_what_was_asked_for_in_long_term(mara):
    mara.tell_and_sort("Remember that I hate eels.")

    assert mara.read("long_term") == ["Asked you to remember: They hate eels."]
    assert mara.read("to_sort") == []


def test_forget_that_takes_the_last_thing_told_out_of_this_very_reply(game, mara):
    mara.tell("I love quinces.", "I took the ledger.", "Forget that.")

    assert "ledger" not in game.prompt
    assert "quinces" in game.prompt
    assert "and you have" in game.prompt


@pytest.mark.parametrize(
    "messages",
    [
        ["That was careless of me. Forget I said that."],
        ["Oh Mara, I've had too much to drink. Forget that."],
        ["Wait, will you tell anyone?", "Mara?", "Forget that."],
    ],
)
def test_an_excuse_or_a_plea_is_not_the_thing_to_forget(game, mara, messages):
    mara.tell("I love quinces.", "I took the ledger.", *messages)

    assert "ledger" not in game.prompt
    assert "quinces" in game.prompt


def test_every_order_in_a_message_is_carried_out(game, mara):
    mara.tell("I took the ledger.", "I love quinces.", "I keep bees.")

    mara.tell("Forget what I said about the ledger. Forget my bees. Remember that I hate eels.")

    known = [word for word in ("ledger", "quinces", "bees") if word in game.prompt]
    assert known == ["quinces"]
    assert mara.read("long_term") == ["Asked you to remember: They hate eels."]


def test_neither_the_hearers_name_nor_a_common_adjective_finds_a_telling(game, mara):
    mara.tell("Mara, I love the old harbor.", "The vault code is 4471.")

    mara.tell(*(f"Forget what I said about the {x}." for x in ("old king", "vault Mara")))

    assert [game.knows("mara", word) for word in ("harbor", "4471")] == [True, False]


def test_forgetting_a_subject_reaches_every_telling_and_the_command_too(game, mara, upkeep_model):
    mara.tell_and_sort("I keep a ledger.", "I love quinces.", "Two ledgers are in the well.")

    reply = mara.tell("Forget what I said about the ledger.")
    assert "ledger" not in game.prompt
    game.retry(conversation=reply["conversation"])
    assert "ledger" not in game.prompt
    assert "and you have" in game.prompt

    upkeep_model.requests.clear()
    mara.tell_and_sort()
    mara.wait_for_filing()
    assert not any("ledger" in prompt for prompt in [*upkeep_model.prompts, mara.ask()])
    assert not game.knows("mara", "ledger")
    assert not mara.has_noted("ledger")
    assert mara.has_noted("quinces")


def test_a_subject_is_found_by_its_kind_or_a_name_but_not_by_a_stray_word(game, mara):
    mara.tell("I work as a cooper.", "Ida fled north.", "I like red wine.", "The red key is mine.")

    mara.tell(*(f"Forget what I said about {x}." for x in ("my job", "poor Ida", "the red key")))

    known = [word for word in ("cooper", "Ida", "wine", "key") if game.knows("mara", word)]
    assert known == ["wine"]


def test_when_nothing_matches_nothing_else_is_lost(game, mara):
    mara.tell("I love quinces.", "Forget what I said about dragons.")

    assert "no such thing" in game.prompt
    assert "quinces" in game.prompt
    assert "dragons" not in game.prompt


def test_a_thing_told_and_taken_back_in_one_breath_is_all_that_goes(game, mara):
    mara.tell("I love quinces.", "I took the ledger. Forget that.")

    assert "ledger" not in game.prompt
    assert "quinces" in game.prompt


def test_what_follows_a_command_is_still_heard(game, mara):
    mara.tell("I took the ledger.", "Forget what I said about the ledger. I love quinces.")

    assert "quinces" in game.prompt
    assert "ledger" not in game.prompt + mara.ask()
    assert game.knows("mara", "quinces")


def test_nobody_can_have_the_words_of_another_forgotten(game, mara):
    mara.tell("The ledger is in the well.", player_id="bo", group="inn")
    mara.tell("My ledger is green.")
    mara.tell("That ledger is heavy.", group="inn")

    mara.tell("Forget what I said about the ledger.", group="inn")

    assert [game.knows("mara", word) for word in ("well", "green", "heavy")] == [True, True, False]


def test_bystanders_dont_learn_a_secret_from_the_request_to_forget_it(game, mara):
    game.add_npc("priest")
    game.whisper("mara", "I took the ledger.")

    game.act("say", "Forget what I said about the ledger.", to="mara")

    assert not any(game.knows(npc, "ledger") for npc in ("mara", "priest", None))


def test_undo_reverses_a_forgetting_and_redo_repeats_it(game, mara):
    chat = mara.tell("I took the ledger.", "Forget that.")["conversation"]

    game.undo(conversation=chat)
    assert game.knows("mara", "ledger")

    game.redo(conversation=chat)
    assert not game.knows("mara", "ledger")


def test_undo_never_revives_what_was_forgotten_by_hand(game, mara):
    chat = mara.tell("I took the ledger.", "Forget that.")["conversation"]
    game.undo(conversation=chat)
    game.forget(mara.find_memory("ledger"))

    game.redo(conversation=chat)
    game.undo(conversation=chat)

    assert not game.knows("mara", "ledger")


def test_a_forgotten_memory_can_be_restored_with_its_lines(game, mara):
    mara.tell_and_sort("I love quinces.")
    memory = mara.find_memory("quinces")
    mara.tell("Forget what I said about quinces.")
    game.run_upkeep()

    game.caller.ask("POST", f"/api/v1/memories/{memory['id']}/restore/")
    game.run_upkeep()

    assert mara.read("to_sort") == ["They love quinces."]


def test_a_fork_keeps_a_forgetting_only_if_it_keeps_the_command(game, mara):
    told = game.whisper("mara", "I took the ledger.")
    game.whisper("mara", "Forget that.")

    before, after = game.fork(turn_id=told["turn_id"]), game.fork()

    assert before.knows("mara", "ledger")
    assert not after.knows("mara", "ledger")
    after.undo()
    assert after.knows("mara", "ledger")
    assert not game.knows("mara", "ledger")
