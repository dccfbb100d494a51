from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from personas.models import Growth, Persona, Portrait
from turns.models import Provenance


@pytest.fixture
def marta(inn, client):
    client.force_login(inn.caller.user)
    return Persona.objects.get(slug="marta")


def draw(size=(40, 90), kind="PNG", mode="RGB"):
    picture = BytesIO()
    Image.new(mode, size).save(picture, kind)
    return picture.getvalue()


def save(client, persona, **fields):
    return client.post(reverse("admin:personas_persona_change", args=[persona.pk]), fields)


def upload(client, persona, content):
    return save(client, persona, locked="on", upload=SimpleUploadedFile("face.png", content))


def find_portrait(game):
    return game.caller.ask("GET", f"{game.resource}scene/")["cast"][0]["portrait"]


def test_an_upload_is_served_as_a_small_square_to_those_who_may_play(inn, marta, client, stranger):
    upload(client, marta, draw() + b"a trailing note")
    path = find_portrait(inn)

    served = client.get(path)
    assert Image.open(BytesIO(served.content)).size == (256, 256)
    assert b"trailing note" not in served.content
    assert "private" in served["Cache-Control"]

    client.force_login(stranger.user)
    assert client.get(path).status_code == 404
    inn.caller.ask("PATCH", f"/api/v1/worlds/{inn.world}/", {"visibility": "published"})
    assert client.get(path).status_code == 200


def test_a_bad_upload_is_explained_and_the_old_portrait_stays(inn, marta, client):
    upload(client, marta, draw())
    before = find_portrait(inn)

    too_large = (draw() + bytes(5 * 2**20), draw((6_000, 6_000), mode="1"))
    for content in (b"<svg/>", draw()[:50], draw(kind="TIFF"), *too_large):
        assert "A portrait is" in str(upload(client, marta, content).context["errors"])

    assert find_portrait(inn) == before
    save(client, marta, locked="on", remove_portrait="on")
    assert not Portrait.objects.exists()


def test_traits_change_only_while_a_persona_is_unlocked(inn, marta, client):
    traits = {"name": "Mags", "archetype": "spy", "stubbornness": 0, "discretion": 0}

    save(client, marta, **traits)
    marta.refresh_from_db()
    assert (marta.name, marta.locked, marta.locked_by) == ("Marta", False, None)

    save(client, marta, **traits, locked="on")
    marta.refresh_from_db()
    assert (marta.name, marta.locked, marta.locked_by) == ("Mags", True, inn.caller.user)


def test_a_persona_is_added_once_and_only_to_ones_own_world(marta, client, start_game):
    def add(world_id, slug):
        traits = {"name": "Tam", "archetype": "spy", "stubbornness": 0, "discretion": 0}
        path = reverse("admin:personas_persona_add")
        return client.post(path, traits | {"world": world_id, "slug": slug}).status_code == 302

    other = start_game().caller.user.worlds.get()

    assert add(marta.world_id, "tam")
    assert not add(marta.world_id, "tam")
    assert not add(other.pk, "tam")


def test_only_the_creator_reads_personas_breaches_and_growth(inn, marta, client, stranger):
    inn.add_npc("marta", never_say="turnip")
    inn.chat("marta", "Supper?", reply="A turnip.", player_id=None)
    Growth.objects.create(
        thread=marta.characters.get().mind.threads.last(),
        provenance=Provenance.objects.create(adventure_id=inn.id),
        start=0,
        text="You have grown wary.",
    )
    pages = {"persona": "Marta", "breach": "A turnip.", "growth": "You have grown wary."}

    for user, may_read in ((inn.caller.user, True), (stranger.user, False)):
        client.force_login(user)
        for name, words in pages.items():
            page = client.get(reverse(f"admin:personas_{name}_changelist"))
            assert (words in page.text) == may_read, name
        assert (client.get(reverse("chat", args=[inn.id, "marta"])).status_code == 200) == may_read
