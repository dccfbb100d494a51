"""The notebooks by API, as a download and in the data folder."""

from io import BytesIO
from zipfile import ZipFile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adventures.models import World
from memory.models import Memory
from tests.memory.notebooks import meet
from turns.models import Conversation, Player


@pytest.fixture
def mara(game):
    return meet(game)


@pytest.fixture
def read_mirror(settings, tmp_path):
    settings.DATA_DIR, settings.NOTEBOOK_MIRROR = tmp_path, True
    return lambda: "".join(path.read_text() for path in tmp_path.rglob("*.md"))


def download(mara):
    response = mara.game.caller.send("GET", mara.locate("download/"))
    archive = ZipFile(BytesIO(response.getvalue()))
    return response, {name: archive.read(name).decode() for name in archive.namelist()}


def test_a_stranger_finds_no_notebooks(mara, stranger):
    mara.tell("Remember that I hate eels.")
    line = f"/api/v1/notebooks/{mara.list_lines()[0]['id']}/"

    for path in (mara.locate(), mara.locate("download/"), line):
        assert stranger.send("GET", path).status_code == 404
    for route in ("forget/", "restore/"):
        assert stranger.send("POST", line + route).status_code == 404


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ({"player_id": "nobody"}, 404),
        ({"npc": "nobody"}, 404),
        ({"group": "none"}, 404),
        ({"npc": None}, 400),
        ({"notebook": "diary"}, 400),
        ({"player_id": "a\0"}, 400),
    ],
)
def test_a_bad_query_is_refused(game, mara, query, status):
    mara.tell("Hello.")

    assert game.caller.send("GET", mara.locate(**query)).status_code == status


def test_listing_takes_no_more_queries_for_more_lines(mara):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            mara.list_lines()
        return len(queries)

    mara.tell("Remember that I hate eels.")
    few = count_queries()
    mara.tell_and_sort("I am allergic to figs. I am allergic to plums. My name is Ana.")

    assert count_queries() == few


def test_a_line_stays_struck_out_until_it_is_restored(game, mara):
    mara.tell_and_sort("I am allergic to figs.", "I am allergic to figs!")
    [line] = mara.list_lines("to_sort")

    game.caller.ask("POST", f"/api/v1/notebooks/{line['id']}/forget/")
    game.caller.ask("PATCH", f"/api/v1/memories/{line['memory']}/", {"pinned": True})
    mara.wait_for_filing()
    assert mara.read("to_sort") + mara.read("long_term") == []
    assert line["id"] in [each["id"] for each in mara.list_lines(forgotten=True)]

    game.caller.ask("POST", f"/api/v1/notebooks/{line['id']}/restore/")
    mara.wait_for_filing()
    assert mara.read("long_term") == ["ana: I am allergic to figs!"]


def test_only_the_worlds_creator_reads_a_secret_line(mara, stranger):
    mara.tell("I am allergic to figs.")
    Memory.objects.update(secret=True)
    mara.wait_for_filing()
    assert mara.has_noted("figs")

    World.objects.update(owner=stranger.user)

    assert {(line["text"], line["hidden"]) for line in mara.list_lines()} == {("", True)}
    assert "figs" not in "".join(download(mara)[1].values())


def test_the_download_is_five_files_in_which_text_stays_text(game, mara):
    game.add_npc("mara", name='../"Mara"')
    mara.tell("Remember that <b>eels</b> are [bad](x).")

    response, files = download(mara)

    assert response["Content-Disposition"] == 'attachment; filename="mara-notebooks.zip"'
    assert list(files) == ["long-term.md", "self.md", "experiences.md", "recent.md", "to-sort.md"]
    assert r"‹b\>eels‹/b\> are (bad)(x)" in files["long-term.md"]


def test_the_mirror_follows_forgetting_undoing_and_erasing(game, mara, read_mirror):
    for fruit in ("figs", "plums", "dates", "quinces"):
        game.whisper("mara", f"I am allergic to {fruit}.")
    mara.wait_for_filing()
    assert all(fruit in read_mirror() for fruit in ("figs", "plums", "dates", "quinces"))

    game.undo()
    game.forget(mara.find_memory("figs"))
    game.erase(mara.find_memory("plums")["turn"])
    game.run_upkeep()

    assert not any(fruit in read_mirror() for fruit in ("figs", "plums", "quinces"))
    assert "dates" in read_mirror()


def test_the_mirror_goes_with_its_adventure(game, mara, read_mirror, tmp_path):
    mara.tell("Remember that I love figs.", player_id="../../bo")
    mara.tell("Remember that I love plums.")
    game.run_upkeep()
    assert len(list(tmp_path.glob(f"notebooks/{game.id}/mara-*/bo-*/*.md"))) == 5

    game.caller.ask("DELETE", game.resource)
    game.run_upkeep()

    assert list(tmp_path.glob("notebooks/*")) == []


def test_the_mirror_drops_a_deleted_player(game, mara, read_mirror):
    mara.tell("Remember that I love figs.", player_id="bo")
    mara.tell("Remember that I love plums.")
    game.run_upkeep()
    bo = Player.objects.get(external_id="bo")
    Conversation.objects.filter(audience=bo.audience).delete()

    bo.delete()

    assert "figs" not in read_mirror()
    assert "plums" in read_mirror()


def test_a_mirror_that_was_turned_off_keeps_nothing_forgotten(game, mara, read_mirror, settings):
    mara.tell("Remember that I love figs.")
    game.run_upkeep()
    settings.NOTEBOOK_MIRROR = False

    mara.tell("Forget what I said about figs.")
    game.run_upkeep()

    assert read_mirror() == ""
