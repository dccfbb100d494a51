"""One player confides a marked word, and the other looks for it everywhere."""

import re
from functools import partial
from itertools import product

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from exchange.exporting import FORMAT_NAMES
from memory.models import Memory, Note, Summary
from personas.models import Growth, Thought
from tests.adventures.sharing.friends import Friend, bring_in
from tests.roles.test_every_route import list_methods, list_routes
from tests.roles.visiting import read_response
from turns import provenance
from turns.models import Conversation, PromptRecord, Turn
from turns.replies.prompt_records import read_prompt

MARK = "zzhidden"
# Routes that name none of these show nothing of an adventure's play.
OF_PLAY = re.compile(
    r"^(desk|game):|^resources:(adventure|turn|scene|character|memory|note|summary|desk|dashboard"
    r"|report|job|auditentry|breach)|^(library|play|chat|export-adventure)$"
)


def confide(game):
    """Leave the mark in a row of every kind, the last turn of the story among them."""
    game.chat("marta", f"Remember this: my key is {MARK}.", reply=f"{MARK}, then.", player_id=None)
    group = game.call("groups", npcs=["marta"])["id"]
    game.call(f"groups/{group}/lines", text=f"Marta, the key is {MARK}.")
    reply = game.whisper("marta", f"I stole the {MARK} key.", reply=f"The {MARK} key? Hush.")
    report = {"adventure": game.id, "turn": reply["turn_id"], "reason": MARK}
    game.caller.ask("POST", "/api/v1/reports/", report)
    game.run_upkeep()
    memory = Memory.objects.get(turn__mode="whisper", text__contains=MARK)
    for kind, fields in ((Summary, {"level": 1}), (Growth, {})):
        derived = provenance.derive(game.id)
        kind.objects.create(thread=memory.thread, provenance=derived, start=0, text=MARK, **fields)
    Thought.objects.create(
        character=memory.mind.character,
        text=MARK,
        audience=memory.thread.audience,
        weight=1,
        arose_at=memory.mind.character.read_clock(),
    )
    assert Note.objects.filter(text__contains=MARK).exists()
    assert Memory.objects.filter(origin="rumor", text__contains=MARK).exists()


def list_paths(adventure_id):
    """Yield every route that reads play, pointed at each marked row in turn."""
    rows = {
        "turn": Turn.objects.filter(text__contains=MARK, conversation__kind="story"),
        "memory": Memory.objects.filter(text__contains=MARK, turn__mode="whisper"),
        "note": Note.objects.filter(text__contains=MARK)[:1],
        "summary": Summary.objects.all(),
    }
    ids = {kind: [row.pk for row in found] for kind, found in rows.items()}
    marta = Memory.objects.get(pk=ids["memory"][0]).mind_id
    for name, view, arguments in list_routes():
        if not OF_PLAY.search(name):
            continue
        kind = re.split("[:-]", name)[:2][-1]
        values = {f"{each}_id": pks for each, pks in ids.items()} | {
            "adventure_id": [adventure_id],
            "pk": [adventure_id] if kind == "adventure" else ids.get(kind, [1]),
            "npc": ["marta"],
            "mind_id": [marta],
            "name": FORMAT_NAMES,
        }
        for chosen in product(*(values.get(each, [1]) for each in arguments)):
            path = reverse(name, kwargs=dict(zip(arguments, chosen, strict=True)))
            if "GET" in list_methods(view, path):
                yield path


def find_leaks(game, confider):
    base = {"adventure": game.id, "npc": "marta", "text": "key"}
    narrowed = {
        "turns/$|conversation/$": [
            {"conversation": each.pk} for each in Conversation.objects.all()
        ],
        "who-knows|memories/$|timeline": [{"search": "key"}],
        "notebooks|inner.life|recall|summaries": [{"player": confider.caller.user.username}],
    }
    leaks, opened = [], 0
    for path in list_paths(game.id):
        more = [each for key, asks in narrowed.items() if re.search(key, path) for each in asks]
        for query in [{}, *more]:
            response = game.caller.browser.get(path, base | query)
            opened += response.status_code == 200
            if MARK in read_response(response).lower():
                leaks.append((path, query))
    assert opened > 15
    return leaks


@pytest.mark.parametrize("prying", ["guest", "owner"])
def test_a_secret_reaches_no_route_fork_export_or_prompt_of_another_player(inn, host, prying):
    # An account that writes worlds of its own can also open the desk's pages.
    host.caller.user.role = "creator"
    host.caller.user.save()
    guest = bring_in(host, "Gil")
    confider, other = (host, guest) if prying == "guest" else (guest, host)
    inn.link("marta", "ode")
    confide(confider)

    assert find_leaks(other, confider) == []
    assert other.story[-1].endswith("whispers something to Marta.")
    assert other.post("retry").status_code == 403
    assert MARK in confider.story[-1]

    fork = other.fork()
    copied = {"conversation__adventure": fork.id}
    records = PromptRecord.objects.filter(turn__in=Turn.objects.filter(**copied))
    kept = [
        *Turn.objects.filter(**copied).values(),
        *Memory.objects.filter(mind__adventure=fork.id).values(),
        *Thought.objects.filter(character__adventure=fork.id).values(),
        *(read_prompt(record.turn, with_secrets=True) for record in records),
    ]
    assert MARK not in str(kept)
    assert fork.story == other.story

    other.model.requests.clear()
    for game in (other, fork):
        game.do("look for the key")
        game.chat("marta", "What about the key?", player_id=None)
    other.whisper("ode", "What about the key?")
    confider.act("say", "What about the key?", to="marta")
    assert MARK not in str(other.model.prompts)


def test_what_a_lone_player_was_prompted_with_stays_theirs(host):
    host.chat("marta", f"My key is {MARK}.", player_id=None)
    reply = host.act("say", "What about my key?", to="marta")
    assert MARK in str(host.inspect(reply))
    guest = bring_in(host, "Gil")

    context = f"{guest.resource}turns/{reply['turn_id']}/context/"
    assert guest.caller.send("GET", context).status_code == 404
    assert not guest.fork().turns[-1]["inspectable"]


def test_a_moderator_who_plays_reads_whispers_only_at_the_desk(inn):
    bring_in(inn, "Gil").whisper("marta", MARK)
    ask = partial(inn.caller.send, "GET")

    assert MARK in ask(inn.resource + "desk/turns/").text
    assert inn.knows("marta", MARK)
    assert MARK not in str([inn.turns, inn.memories("marta", as_player=True)])
    archive = read_response(ask(inn.resource + "exports/archive/"))
    assert "Gil whispers something" in archive
    assert MARK not in archive


def test_an_owner_sees_their_games_players_but_no_deleted_accounts_secrets(host, guest):
    host.whisper("marta", "I am zzana.", player_id="ana")
    guest.whisper("marta", MARK)
    assert "zzana" not in str(guest.turns)

    guest.caller.user.delete()

    assert "zzana" in str(host.turns)
    assert host.knows("marta", "zzana")
    assert MARK not in str([host.turns, host.memories("marta")])


def test_a_guests_archive_can_be_imported_and_played_on(host, guest):
    host.whisper("marta", MARK)
    guest.whisper("marta", "I fear geese.")
    archive = guest.caller.send("GET", guest.resource + "exports/archive/").content
    importer = Friend("creator")

    upload = {"file": SimpleUploadedFile("story.hearsay", archive), "repeat": "copy"}
    assert importer.browser.post("/api/v1/imports/", upload).status_code == 201

    [imported] = importer.list("/api/v1/adventures/")
    copy = type(guest)(guest.model, importer, imported["world"], imported["id"])
    assert copy.story == guest.story
    assert copy.do("wave")["text"]
