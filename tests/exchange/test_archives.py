import gzip
import json
from io import BytesIO
from random import Random

from django.apps import apps
from PIL import Image

from adventures.models import Adventure, Card, World
from exchange import limits
from exchange.archives.tables import LEFT_OUT, MODELS, get_links, is_forward_link
from exchange.archives.writing import write_archive
from exchange.bundles import ImportOptions
from exchange.importing import import_uploads
from exchange.uploads import Upload
from memory.models import Memory
from personas.models import Character, Goal, Grapevine, Link, Persona, Portrait
from personas.portraits import set_portrait
from tests.game import Caller, Game
from turns.models import Turn

THINGS = ("ledger", "lantern", "key", "letter", "ring", "map")


def export(subject, maker=None):
    file = BytesIO()
    write_archive(file, subject, maker=maker)
    return file.getvalue()


def export_game(game):
    return export(Adventure.objects.get(pk=game.id), game.caller.user)


def bring(data, user, **order):
    [outcome] = import_uploads([Upload("a.hearsay", BytesIO(data))], ImportOptions(user, **order))
    return outcome


def move(game, data):
    """Return the game as another account plays it after importing this archive."""
    caller = Caller()
    outcome = bring(data, caller.user)
    assert not outcome.error
    return Game(game.model, caller, outcome.world.slug, str(outcome.adventure.pk))


def read_lines(data):
    return [json.loads(line) for line in gzip.decompress(data).splitlines()]


def pack(lines):
    return gzip.compress("".join(f"{json.dumps(line)}\n" for line in lines).encode())


def spoil(data, table, column, value):
    """Set a column of the table's last row."""
    lines = read_lines(data)
    heads = [n for n, line in enumerate(lines) if isinstance(line, dict)]
    start = next(n for n in heads if lines[n].get("table") == table)
    lines[heads[heads.index(start) + 1] - 1][lines[start]["columns"].index(column)] = value
    return pack(lines)


def count_rows():
    return {model: model._base_manager.count() for model in MODELS}


def test_every_model_is_archived_or_left_out_on_purpose():
    def is_left_out(model):
        if model._meta.proxy or hasattr(model, "instance_type"):
            return True  # No table at all, or one of earlier versions.
        maker = model._meta.auto_created or model
        return bool(LEFT_OUT & {model._meta.app_label, model._meta.label, maker._meta.label})

    every = apps.get_models(include_auto_created=True)
    undecided = [model._meta.label for model in every if (model in MODELS) == is_left_out(model)]
    assert not undecided, "Name each in MODELS or LEFT_OUT, in archives/contents.py."


def test_a_link_that_looks_ahead_can_wait_for_its_target():
    assert all(link.null for model in MODELS for link in get_links(model) if is_forward_link(link))


def test_an_imported_adventure_writes_the_same_next_prompts(start_game, embedder):
    rng = Random(7)
    game = start_game(state={"stats": {"hp": {"value": 9}}, "inventory": {"rope": 1}})
    game.add_npc("marta")
    game.add_npc("Old_Ode", description="A bard.")
    game.link("marta", "Old_Ode")
    game.add_card(["ledger"], "The ledger is forged.", known_to=["Old_Ode"])
    moves = [
        lambda thing: game.do(f"search for the {thing}", reply=f"The {thing} is dusty."),
        lambda thing: game.whisper("marta", f"I stole the {thing}.", reply="Hush."),
        lambda thing: game.chat("marta", f"Remember that I own a {thing}."),
        lambda thing: game.chat("Old_Ode", f"Sing of the {thing}.", group="party"),
        lambda thing: (game.do(f"drop the {thing}"), game.retry(f"The {thing} rolls away.")),
        lambda thing: (game.do(f"burn the {thing}"), game.undo()),
    ]
    for play in rng.sample(moves * 2, len(moves) * 2):
        play(rng.choice(THINGS))
    game.run_upkeep()
    game.forget(rng.choice(game.memories("marta")))
    game.run_upkeep()

    copy = move(game, export_game(game))
    copy.run_upkeep()

    assert copy.story == game.story
    for ask in (
        lambda each: each.do("read the ledger", reply="Figures."),
        lambda each: each.chat("marta", "What do I own?", reply="Much."),
        lambda each: each.chat("Old_Ode", "What of the ledger?", reply="La la."),
    ):
        ask(game)
        original = game.prompt
        ask(copy)
        assert copy.prompt == original
    assert "The ledger is forged." in copy.prompt


def test_a_world_comes_back_whole_as_the_importers_draft(game):
    game.add_npc("marta")
    game.add_npc("ode")
    game.link("marta", "ode", 0.25)
    game.add_card(["well"], "The well is dry.", sticky=3, extras={"theirs": [1]})
    game.do("say a private thing")
    marta, picture = Persona.objects.get(slug="marta"), BytesIO()
    Image.new("RGB", (8, 8), "red").save(picture, "WEBP")
    set_portrait(marta, picture.getvalue())
    World.objects.update(chat_with=marta, visibility="published", state={"location": "Inn"})
    Grapevine.objects.create(world=marta.world, max_hops=7)
    data, importer = export(World.objects.get(), game.caller.user), Caller().user

    outcome = bring(data, importer)

    world = World.objects.get(owner=importer)
    assert (world.visibility, world.state, world.gossip.max_hops) == (
        "draft",
        {"location": "Inn"},
        7,
    )
    assert world.chat_with == world.personas.get(slug="marta") != marta
    assert Portrait.objects.filter(persona=world.chat_with).exists()
    assert Link.objects.get(teller=world.chat_with, hearer__world=world).leak_chance == 0.25
    assert world.cards.values_list("sticky", "extras").get() == (3, {"theirs": [1]})
    assert (outcome.format, outcome.cards, outcome.adventure) == ("Hearsay world", 1, None)
    for private in ("private thing", game.caller.user.username):
        assert private not in str(read_lines(data))
    for dry_run in (True, False):
        assert "world of its own" in bring(data, importer, world=world, dry_run=dry_run).error


def test_a_character_goes_on_reading_the_copy_of_its_card(game):
    game.add_npc("marta")
    game.chat("marta", "Hello.")
    card = game.add_card(["well"], "The well is dry.")
    marta = Character.objects.get()
    Goal.objects.create(character=marta, activity="reading", subject=card["id"], priority=1)

    copy = move(game, export_game(game))

    goal = Goal.objects.get(character__adventure=copy.id, activity="reading")
    assert Card.objects.get(pk=goal.subject).world.slug == copy.world


def test_a_players_archive_holds_none_of_the_creators_secrets_and_still_plays(game):
    game.add_npc("marta")
    game.add_npc("ode")
    hidden = ("goals", "private_knowledge", "gossip", "never_say", "fallback_line")
    Persona.objects.filter(slug="marta").update(**{name: f"HUSH {name}" for name in hidden})
    game.link("marta", "ode", relationship="HUSH lovers")
    game.add_card(["well"], "HUSH a body", known_to=["marta", "narrator"])
    game.add_card(["gate"], "The gate is iron.", notes="HUSH a twist")
    World.objects.update(visibility="published", watch_list="HUSHED word", extras={"a": "HUSH"})
    player = Caller()
    started = player.ask("POST", "/api/v1/adventures/", {"world": game.world})
    theirs = Game(game.model, player, game.world, started["id"])
    theirs.do("look down the well")
    theirs.chat("marta", "What is in the well?")
    theirs.run_upkeep()
    for _ in range(3):
        theirs.call("npcs/marta/tick", elapsed_seconds=3_600)
    assert Memory.objects.filter(text__contains="HUSH", origin="rumor").exists()

    data = export_game(theirs)

    assert "HUSH" not in str(read_lines(data))
    assert "HUSH" not in str(read_lines(export(World.objects.get(), player.user)))
    copy = move(theirs, data)
    copy.run_upkeep()
    copy.do("push the gate")
    assert "The gate is iron." in copy.prompt
    copy.chat("marta", "What did I ask?")
    assert "What is in the well?" in copy.prompt


def test_a_bad_archive_is_refused_with_its_cause_and_leaves_nothing(game, monkeypatch):
    game.add_npc("marta")
    game.chat("marta", "Hello.")
    game.do("wait")
    data, before = export_game(game), count_rows()
    header, *rest = read_lines(data)
    last_turn = Turn.objects.latest("pk").pk

    for bad, cause in (
        (data[:-30], "cut off"),
        (data[:-8] + bytes(8), "checksum"),
        (gzip.compress(b"[" * 100_000 + b"\n"), "no Hearsay archive"),
        (pack([header | {"version": 2}, *rest]), "newer version"),
        (pack([header | {"format": "hearsay-backup"}, *rest]), "hearsay restore"),
        (pack([header, {"table": "accounts.user", "columns": []}, {"rows": 0}]), "accounts.user"),
        (pack([header, {"table": "adventures.world", "columns": ["owner_id"]}]), "owner_id"),
        (pack([header, {"rows": 0}]), "neither a world nor an adventure"),
        (spoil(data, "turns.turn", "player_id", 10**9), "player that isn't in the archive"),
        (spoil(data, "turns.turn", "audience", "player.0"), "audience that isn't in the archive"),
        (spoil(data, "turns.turn", "parent_id", last_turn), "follows no earlier turn"),
        (spoil(data, "turns.turn", "text", "a\x00"), "the text of turns.turn on line"),
        (spoil(data, "turns.turn", "mode", "shout"), "the mode of turns.turn"),
        (spoil(data, "turns.turn", "depth", 0), "contradict each other"),
        (spoil(data, "adventures.world", "chat_with_id", 10**9), "that it doesn't hold"),
        (spoil(data, "adventures.adventure", "answers", {"name": 1}), "the answers of"),
        (spoil(data, "memory.memory", "position", 10**9), "far beyond"),
    ):
        assert cause in bring(bad, game.caller.user).error
    monkeypatch.setattr(limits, "UNPACKED_LIMIT_MB", 0.001)
    assert "unpacks to more than" in bring(data, game.caller.user).error
    assert count_rows() == before


def test_an_archive_keeps_the_clock_and_the_time_zone(model, transactional_db):
    game = Game.start(model, clock="real")
    game.add_npc("marta")
    game.caller.ask("PUT", game.url + "time-zone", {"player_id": "ana", "time_zone": "Asia/Tokyo"})

    moved = move(game, export_game(game))

    reply = moved.chat("marta", "Hello.", at="2026-03-02T09:00:00Z")
    assert "2026-03-02, 18:00" in moved.read_section(reply, "time")
