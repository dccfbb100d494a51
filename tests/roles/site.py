"""A site with one of everything, in which each private text bears a mark."""

from io import BytesIO

from django.core.files import File
from PIL import Image

from accounts.models import ApiToken, User
from adventures import audit, lifecycle
from adventures.models import Adventure, Report, World
from bridges.set_up import add_bridge
from memory.models import Memory, Note, Summary
from moderation import user_accounts
from personas.models import Breach, Character, Growth, Link, Persona, Portrait
from personas.portraits import encode_portrait, set_portrait
from tests.game import Caller, Game
from turns import provenance
from turns.models import Group, Job

VISITORS = ("owner", "creator", "moderator", "player", "stranger", "anonymous")
# Who may ever be shown a text with each mark. A search for "zz" finds them all.
MARKS = {
    "zzstory": {"owner", "moderator", "player"},
    "zzsecret": {"owner", "moderator", "creator"},
    "zzdraft": {"owner", "creator"},
    "zzaccount": {"owner"},
    "zzprofile": {"player"},
}


def build_site(model):
    """Return each visitor's account, and the row of each kind that the routes are pointed at.

    The player has an adventure, not shared, in the creator's published world, to which the
    moderator is assigned. The stranger creates and moderates too, but elsewhere.
    """
    callers = {name: Caller() for name in VISITORS if name != "anonymous"}
    users = {name: caller.user for name, caller in callers.items()}
    for name in ("owner", "moderator", "player"):
        users[name].role = name
        users[name].save()
    world = World.objects.create(
        slug="mill", name="Mill", owner=users["creator"], visibility="published"
    )
    world.moderators.add(users["moderator"])
    World.objects.create(slug="attic", name="zzdraft", owner=users["creator"])
    elsewhere = World.objects.create(slug="barn", name="Barn", owner=users["stranger"])
    elsewhere.moderators.add(users["stranger"])

    _write_world(Game(model, callers["creator"], "mill", None))
    adventure = lifecycle.start_adventure(users["player"], world=world, name="zzstory")
    reply = _play(Game(model, callers["player"], "mill", str(adventure.pk)))
    audit.record(users["moderator"], "forget memory", adventure=adventure, reason="zzstory")
    bridge = add_bridge(adventure, "onebot", ["marta"])
    rows = {
        "bridge": bridge,
        "chat": bridge.chats.create(room_id="1", is_group=True, title="zzstory"),
        "world": world,
        "watchlist": world,
        "card": world.cards.get(),
        "trigger": world.triggers.get(),
        "persona": Persona.objects.get(slug="marta"),
        "link": Link.objects.get(),
        "adventure": Adventure.objects.get(),
        "report": Report.objects.get(),
        "profile": users["player"].profiles.create(name="zzprofile"),
        "user": User.objects.create_user("zzaccount"),
        "invitation": user_accounts.invite(users["owner"], role="player", days=1, note="zzaccount")[
            0
        ],
        "apitoken": ApiToken.objects.get(user=users["player"]),
        "token": ApiToken.objects.get(user=users["player"]),
        "member": adventure.players.get(),
        "portrait": Portrait.objects.get(),
        "sprite": Persona.objects.get(slug="marta").sprites.create(emote="joy", version="1"),
        "backdrop": world.backdrops.create(version="1"),
    }
    return users, rows | _derive_rows(adventure, reply["turn_id"])


def _write_world(studio):
    studio.caller.ask("PATCH", "/api/v1/watch-lists/mill/", {"watch_list": "zzsecret"})
    studio.add_card(["flour"], "zzsecret", title="Flour", known_to=["marta"])
    for npc in ("marta", "bram"):
        studio.add_npc(npc, place="")
    studio.link("marta", "bram")
    studio.add_trigger("unfired", ["zzsecret"], text="zzsecret")
    marta = Persona.objects.get(slug="marta")
    marta.private_knowledge = "zzsecret"
    marta.save()
    picture = BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    set_portrait(marta, encode_portrait(File(picture)))


def _play(game):
    reply = game.whisper("marta", "Remember this: I hid the zzstory flour under the bridge.")
    report = {"adventure": game.id, "turn": game.do("hum")["turn_id"], "reason": "zzstory"}
    game.caller.ask("POST", "/api/v1/reports/", report)
    table = game.call("groups", npcs=["marta"], name="zzstory")
    Group.objects.filter(external_id=table["id"]).update(external_id="table")
    game.run_upkeep()
    return reply


def _derive_rows(adventure, turn_id):
    marta = Character.objects.get(persona__slug="marta")
    memory = Memory.objects.filter(mind=marta.mind, text__contains="zzstory").earliest("pk")

    def derive(kind, **fields):
        derived = provenance.derive(adventure.pk)
        return kind.objects.create(
            thread=memory.thread, provenance=derived, start=0, text="zzstory", **fields
        )

    return {
        "turn": adventure.story.turns.get(pk=turn_id),
        "mind": marta.mind,
        "memory": memory,
        "note": Note.objects.earliest("pk"),
        "summary": derive(Summary, level=1),
        "growth": derive(Growth),
        "breach": Breach.objects.create(
            character=marta, player=memory.player, rule="player", text="zzstory", fell_back=False
        ),
        "job": Job.objects.create(
            adventure=adventure, kind="test", subject="1", failed=True, error="zzstory"
        ),
    }
