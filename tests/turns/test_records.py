"""Stored prompts read the same in a bundle, and leave it when their record does."""

import lzma

from django.db.models.functions import Length

from adventures.saves import forks
from tests.moderation.word_search import find_in_tables
from turns.models import Conversation, PromptBundle, PromptRecord
from turns.replies import prompt_records

MARK = "zorblax"


def bundle_all():
    for conversation in Conversation.objects.all():
        prompt_records.bundle_prompts(conversation.pk)


def walk(game, steps, **more):
    return [game.do(f"take step {n}", reply=f"Stone {n} is wet.", **more) for n in range(steps)]


def inspect_all(game):
    replies = [turn for turn in game.turns if turn["mode"] == "reply"]
    return [game.inspect({"turn_id": turn["id"]}) for turn in replies]


def read_bundles(game):
    bundles = PromptBundle.objects.filter(conversation__adventure=game.id)
    return b"".join(lzma.decompress(bundle.compressed) for bundle in bundles).decode()


def measure_bytes():
    return sum(PromptRecord.objects.values_list(Length("packed"), flat=True)) + sum(
        PromptBundle.objects.values_list(Length("compressed"), flat=True)
    )


def test_upkeep_shrinks_prompts_and_the_inspector_shows_the_same(game):
    replies = walk(game, prompt_records.BUNDLE_EVERY_TURNS // 2)
    shown, size = [game.inspect(reply) for reply in replies], measure_bytes()
    usage = prompt_records.read_last_usage(game.id)

    game.run_upkeep()

    assert measure_bytes() < size / 5
    assert [game.inspect(reply) for reply in replies] == shown
    assert prompt_records.read_last_usage(game.id) == usage


def test_a_small_bundle_joins_the_next_and_a_full_one_stays(game, monkeypatch):
    monkeypatch.setattr(prompt_records, "FULL_BUNDLE_PROMPTS", 4)
    shown = []
    for _ in range(3):
        shown += [game.inspect(reply) for reply in walk(game, 2)]
        bundle_all()
        bundle_all()

    assert [bundle.size for bundle in PromptBundle.objects.order_by("pk")] == [4, 2]
    assert inspect_all(game) == shown


def test_a_reply_that_is_undone_and_redone_keeps_its_prompt(game):
    walk(game, 2)
    shown = inspect_all(game)
    game.undo()
    bundle_all()
    game.redo()

    assert inspect_all(game) == shown


def test_a_fork_gets_the_prompts_of_its_own_turns_only(game):
    last = walk(game, 2)[-1]
    game.do(f"find the {MARK}")
    bundle_all()

    fork = game.fork(turn_id=last["turn_id"])

    assert inspect_all(fork) == inspect_all(game)[:2]
    assert MARK in read_bundles(game)
    assert "step 1" in read_bundles(fork)
    assert MARK not in read_bundles(fork)


def test_a_fork_keeps_prompts_that_are_bundled_while_it_is_made(game, monkeypatch):
    walk(game, 2)
    copy = forks.Copier.copy

    def bundle_then_copy(copier, rows, **options):
        if rows.model is PromptRecord:
            bundle_all()
        copy(copier, rows, **options)

    monkeypatch.setattr(forks.Copier, "copy", bundle_then_copy)

    assert inspect_all(game.fork()) == inspect_all(game)


def test_a_late_job_does_not_bring_erased_words_back(game, monkeypatch):
    game.do(f"hide the {MARK}", player_id="ana")
    walk(game, 2, player_id="bob")
    compress = lzma.compress

    def erase_then_compress(data, **options):
        game.caller.ask("DELETE", f"{game.url}players/ana")
        return compress(data, **options)

    with monkeypatch.context() as patch:
        patch.setattr(lzma, "compress", erase_then_compress)
        bundle_all()

    assert find_in_tables(MARK) == set()


def test_prompts_survive_the_merging_of_two_chats(game):
    game.add_npc("marta")
    replies = [game.chat("marta", "Good day.", player_id=name) for name in ("ana", None)]
    shown = [game.inspect(reply) for reply in replies]
    bundle_all()

    game.chat("marta", game.call("link-codes")["code"], player_id="ana")

    assert Conversation.objects.filter(character__isnull=False).count() == 1
    assert [game.inspect(reply) for reply in replies] == shown


def test_a_deleted_adventure_leaves_no_bundle(game):
    game.do(f"find the {MARK}")
    bundle_all()

    game.caller.ask("DELETE", game.resource)
    game.run_upkeep()

    assert find_in_tables(MARK) == set()
