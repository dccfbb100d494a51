import pytest
from django.db import connection

from memory.classifier import network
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

    assert mara.read("long_term") == [
        "ana: the code is 4471.",
        "ana: The bridge is out.",
        "ana: Remember that I hate eels.",
        "ana: Also remember that I love figs.",
    ]


def test_remember_this_files_the_next_turn_and_not_the_small_talk_before(game, mara):
    mara.tell("Lovely weather today.", "Remember this.")
    assert "hasn't said what" in game.prompt

    reply = mara.tell("The password is heron.")
    assert "and you will" in game.prompt
    mara.tell("I keep bees.")

    assert mara.read("long_term") == ["ana: The password is heron."]
    assert reply["notes"] == [
        {"kind": "remembered", "text": "Mara will remember: “The password is heron.”"}
    ]


def test_a_reminder_to_do_something_files_nothing(mara):
    reply = mara.tell("I keep bees.", "Don't forget to drink water, you gremlin")

    assert (mara.read("long_term"), reply["notes"]) == ([], [])


@pytest.mark.parametrize(
    "posts",
    [
        ["Remember that I hate eels."],
        ['*leans in* "Remember that I hate eels."'],
        ["/remember I hate eels."],
        ["I hate eels.", "Remember that."],
        ["I hate eels.", "/remember"],
        ["Remember this: I stole the duke's eels."],
    ],
)
@pytest.mark.parametrize("read_between", [False, True])
def test_what_was_asked_for_is_listed_once_in_long_term(game, mara, posts, read_between):
    for post in posts:
        mara.tell(post)
        if read_between:
            game.run_upkeep()
    game.run_upkeep()

    lines = [line for line in mara.list_lines() if "eels" in line["text"]]
    assert [(line["notebook"], line["asked"]) for line in lines] == [("long_term", True)]


def test_a_later_fact_outdates_one_that_was_asked_for(mara):
    mara.tell_and_sort("Remember that I live in Oakford.", "I moved to Saltmere.")

    assert [mara.has_noted(town) for town in ("Oakford", "Saltmere")] == [False, True]


def test_undo_leaves_a_fact_as_if_nobody_had_asked_for_it(game, mara):
    chat = mara.tell("I hate eels.", "Remember that.")["conversation"]
    game.run_upkeep()

    game.undo(conversation=chat)
    assert (len(mara.read("long_term")), len(mara.read("to_sort"))) == (0, 1)

    game.redo(conversation=chat)
    assert (len(mara.read("long_term")), len(mara.read("to_sort"))) == (1, 0)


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
        ["Can you keep it safe?", "Actually, forget that."],
        ['*pales* "Forget I said that."'],
        ["Forget that.", "I mean it, forget I said that."],
        ["Hm.", "/forget"],
        ["/forget the ledger"],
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
    assert mara.read("long_term") == ["ana: Remember that I hate eels."]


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


@pytest.mark.parametrize(
    "post", ["I took the ledger. Forget that.", "I stole a ledger, forget that."]
)
def test_a_thing_told_and_taken_back_in_one_breath_is_all_that_goes(game, mara, post):
    mara.tell("I love quinces.", post)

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

    assert mara.read("to_sort") == ["ana: I love quinces."]


def test_a_fork_keeps_a_forgetting_only_if_it_keeps_the_command(game, mara):
    told = game.whisper("mara", "I took the ledger.")
    game.whisper("mara", "Forget that.")

    before, after = game.fork(turn_id=told["turn_id"]), game.fork()

    assert before.knows("mara", "ledger")
    assert not after.knows("mara", "ledger")
    after.undo()
    assert after.knows("mara", "ledger")
    assert not game.knows("mara", "ledger")


@pytest.mark.parametrize("post", ["Forget everything I told you.", "/forget everything"])
def test_everything_is_all_that_this_player_told(game, mara, post):
    mara.tell("I keep goats.", player_id="bo")
    mara.tell_and_sort("I keep bees.", "I love quinces.", "I live in Oxbow.", "I am a cooper.")

    mara.tell(post)

    assert not any(word in game.prompt for word in ("bees", "quinces", "Oxbow", "cooper"))
    assert game.knows("mara", "goats")


@pytest.mark.parametrize(
    ("first", "second", "by_subject", "the_last"),
    [
        ("我有一只猫，叫年糕。", "我住在北京。", "忘掉我说的猫的事。", "把刚才的话忘了。"),
        ("Tengo un loro verde.", "Vivo en Sevilla.", "Olvida lo que dije del loro.", "Olvida eso."),
        (
            "Ich habe einen Papagei.",
            "Ich wohne in Bremen.",
            "Vergiss, was ich über den Papagei gesagt habe.",
            "Vergiss das.",
        ),
        ("У меня есть попугай.", "Я живу в Омске.", "Забудь про моего попугая.", "Забудь это."),
        (
            "私はインコを飼っている。",
            "私は京都に住んでいる。",
            "インコのことは忘れて。",
            "今のは忘れて。",
        ),
    ],
)
def test_forgetting_works_in_other_languages(game, mara, first, second, by_subject, the_last):
    chat = mara.tell(first, second, by_subject)["conversation"]
    assert [game.knows("mara", text) for text in (first, second, by_subject)] == [
        False,
        True,
        False,
    ]

    game.undo(conversation=chat)
    mara.tell(the_last)
    assert [game.knows("mara", text) for text in (first, second, the_last)] == [True, False, False]


def test_an_insult_can_be_taken_back_though_it_tells_nothing(game, mara):
    mara.tell("Oh, shut up!", "Forget I said that.")

    assert not game.knows("mara", "shut up")


@pytest.mark.parametrize(
    ("mode", "post", "still_know"),
    [
        ("say", "Forget that, both of you.", []),
        ("do", 'I turn pale. "Forget I said that."', []),
        ("do", "/forget", []),
        ("say", "Marta, forget that.", ["ode"]),
        ("do", "forget that", ["marta", "ode"]),
        ("story", '"Forget that."', ["marta", "ode"]),
        ("say", "Hm. [[Forget that.]] ((Forget that.))", ["marta", "ode"]),
    ],
)
def test_in_the_story_those_named_forget_or_else_all_who_hear_it_said(inn, mode, post, still_know):
    inn.act("say", "I took the ledger.")

    inn.act(mode, post)

    assert [npc for npc in ("marta", "ode") if inn.knows(npc, "ledger")] == still_know


def test_the_narrator_is_told_who_forgot_and_not_what_was_asked(inn):
    inn.act("say", "I keep a heron.")

    reply = inn.act("say", "Forget what I said about the heron.")

    action = inn.read_section(reply, "action")
    assert "memory of marta and ode" in action.lower()
    assert "heron" not in action
    assert [note["kind"] for note in reply["notes"]] == ["forgot"]


def test_everyone_in_a_group_chat_forgets(inn):
    lines = f"groups/{inn.call('groups', npcs=['marta', 'ode'])['id']}/lines"
    inn.call(lines, text="I took the ledger.")

    answer = inn.call(lines, text="Forget that, both of you.")

    assert not any(
        inn.knows(npc, word) for npc in ("marta", "ode") for word in ("ledger", "Forget")
    )
    assert "“I took the ledger.”" in answer["notes"][0]["text"]


def test_a_rumor_of_the_players_words_is_forgotten_too(game, mara):
    game.add_npc("bram")
    game.link("mara", "bram")
    mara.tell("I stole the zircon from the temple.")
    game.run_upkeep()
    assert game.knows("bram", "zircon")

    game.chat("bram", "Forget what I said about the zircon.")

    assert "zircon" not in game.prompt
    assert "and you have" in game.prompt
    assert game.knows("mara", "zircon")


@pytest.mark.parametrize("told", [[], ["The zircon is under my bed."]])
def test_nobody_is_told_to_deny_what_their_prompt_still_holds(game, mara, told):
    mara.tell("I saw the zircon in the well.", player_id="bo", group="inn")

    mara.tell(*told, "Forget what I said about the zircon.", group="inn")

    assert "in the well" in game.prompt
    assert "you still know of it" in game.prompt
    assert not any(words in game.prompt for words in ("no such thing", "and you have", "my bed"))


def test_a_post_is_classified_before_its_transaction_opens(game, mara, monkeypatch):
    mara.tell("I stole the purple ledger.")
    predict, inside = network.Head.predict, []

    def watch(*args):
        inside.append(connection.in_atomic_block)
        return predict(*args)

    monkeypatch.setattr(network.Head, "predict", watch)
    mara.tell('*goes as white as whey* "Do forget I ever said that."')

    assert not game.knows("mara", "ledger")
    assert set(inside) == {False}


def test_forgetting_a_line_takes_its_turn_and_its_repeats_until_it_is_restored(game, mara):
    mara.tell_and_sort(
        "I am allergic to quinces.", "I keep bees.", "Remember that I am allergic to quinces."
    )
    mara.tell("I am allergic to quinces.", player_id="bo")
    line = next(line for line in mara.list_lines("to_sort") if "quinces" in line["text"])

    game.caller.ask("POST", f"/api/v1/notebooks/{line['id']}/forget/")
    game.run_upkeep()

    prompt = mara.ask("What am I allergic to?")
    assert ["quinces" in prompt, "bees" in prompt] == [False, True]
    assert "quinces" in mara.ask(player_id="bo")
    assert mara.read(forgotten="true") == [line["text"]]

    game.caller.ask("POST", f"/api/v1/notebooks/{line['id']}/restore/")

    assert "quinces" in mara.ask()
    assert mara.read(forgotten="true") == []
    assert len([text for text in mara.read() if "quinces" in text]) == 2


def test_mending_a_typo_in_a_request_doesnt_give_the_secret_back(game, mara):
    game.whisper("mara", "My strongbox code is 7741. Forget that. Where is the in?")

    game.edit(game.turns[-2]["id"], "My strongbox code is 7741. Forget that. Where is the inn?")

    assert not game.knows("mara", "7741")
