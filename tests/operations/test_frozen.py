"""What earlier versions wrote still opens. Mend a failure in the code, never in `frozen/`."""

import json
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest
from django.contrib.auth.hashers import check_password

from personas.models import Portrait
from tests.exchange.test_archives import move
from tests.live_server import LiveServer
from tests.memory.notebooks import Keeper
from tests.model_server import ModelServer
from tests.operations.freeze import FROZEN, PASSWORD, SECRET, STORY

each_version = pytest.mark.parametrize("folder", sorted(FROZEN.iterdir()), ids=lambda f: f.name)


@each_version
def test_an_earlier_versions_data_folder_plays_on(folder, tmp_path):
    facts = json.loads((folder / "facts.json").read_text())
    adventure = facts["adventure"]
    with ZipFile(folder / "data.zip") as data:
        data.extractall(tmp_path / "data")

    def ask(path, body=None):
        answer = server.request("POST" if body else "GET", path, body, token=facts["token"])
        assert answer.status == 200, answer.text
        return answer.text

    with ModelServer("A heron, you said.") as model:
        env = model.environment() | {"HEARSAY_UPKEEP_MODEL": "none"}
        with LiveServer(tmp_path, env) as server:
            turns = json.loads(ask(f"/api/v1/adventures/{adventure}/turns/"))["results"]
            rumors = ask(f"/api/v1/memories/?adventure={adventure}&npc=bram&origin=rumor")
            notes = ask(f"/api/v1/notebooks/?adventure={adventure}&npc=marta&player_id=ana")
            chat = {"text": "What do I keep?", "player_id": "ana"}
            reply = ask(f"/api/game/v1/adventures/{adventure}/npcs/marta/chat", chat)

    assert set(STORY) < {turn["text"] for turn in turns}
    assert "burn the rope" not in str(turns)
    assert "ledger" in rumors
    assert "heron" in notes
    assert "A heron, you said." in reply
    assert "keep a heron" in model.requests[0].prompt
    with closing(sqlite3.connect(server.data_dir / "hearsay.sqlite3")) as database:
        [(password,)] = database.execute("SELECT password FROM accounts_user")
        images = [image for (image,) in database.execute("SELECT image FROM personas_portrait")]
    assert check_password(PASSWORD, password)
    assert images[0].startswith(b"RIFF")


@each_version
def test_an_earlier_versions_archive_plays_on(folder, game):
    copy = move(game, (folder / "adventure.hearsay").read_bytes())
    copy.run_upkeep()

    assert set(STORY) < set(copy.story)
    assert copy.knows("marta", SECRET)
    assert "ledger" in str(copy.memories("bram", origin="rumor"))
    assert Keeper(copy, "marta").has_noted("heron")
    assert bytes(Portrait.objects.get().image).startswith(b"RIFF")
    copy.do("knock on the gate")
    assert "The gate is made of yew." in copy.prompt
