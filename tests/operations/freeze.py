"""Write a data folder and an archive as this version does, for later versions to open.

Run `.venv/bin/python -m tests.operations.freeze` for each release, and commit what it writes.
"""

import json
import os
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import django

FROZEN = Path(__file__).parent / "frozen"
PASSWORD = "a frozen password"
SECRET = "I took the ledger."
STORY = ["You stand at the gate.", "The gate creaks open. 🗝"]


def play():
    from PIL import Image

    from inference import choice
    from personas.models import Persona
    from personas.portraits import set_portrait
    from tests.game import Game
    from tests.memory.notebooks import Keeper
    from tests.scripted import ScriptedModel
    from turns import jobs

    model = ScriptedModel()
    os.environ.update(HEARSAY_MODEL="story", HEARSAY_UPKEEP_MODEL="none")
    choice._get_model = lambda name, _: model
    choice.parse_model_name = lambda name: ("test", name)
    jobs.wake = lambda job_id: None

    game = Game.start(model, opening=STORY[0], state={"inventory": {"rope": 1}})
    game.caller.user.set_password(PASSWORD)
    game.caller.user.save()
    for npc in ("marta", "bram"):
        game.add_npc(npc)
    game.link("marta", "bram")
    game.add_card(["gate"], "The gate is made of yew.")
    picture = BytesIO()
    Image.new("RGB", (8, 8), "red").save(picture, "WEBP")
    set_portrait(Persona.objects.get(world__slug=game.world, slug="marta"), picture.getvalue())
    game.do("open the gate", reply=STORY[1])
    game.whisper("marta", SECRET, reply="Hush.")
    Keeper(game, "marta").tell_and_sort("Remember that I keep a heron.")
    game.do("burn the rope")
    game.undo()
    game.run_upkeep()
    return game


def freeze(folder):
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection

    call_command("migrate", verbosity=0)
    game = play()
    folder.mkdir(parents=True, exist_ok=True)
    call_command("export", adventure=game.id, output=folder / "adventure.hearsay", overwrite=True)
    facts = {
        "username": game.caller.user.username,
        "token": game.caller.headers["Authorization"].removeprefix("Bearer "),
        "adventure": game.id,
        "world": game.world,
    }
    (folder / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")
    copy = settings.DATA_DIR / "copy.sqlite3"
    connection.cursor().execute("VACUUM INTO %s", [str(copy)])
    with ZipFile(folder / "data.zip", "w", ZIP_DEFLATED) as data:
        data.write(copy, "hearsay.sqlite3")
        data.write(settings.DATA_DIR / "secret_key", "secret_key")


if __name__ == "__main__":
    # These settings use a scratch folder, and none of the developer's keys.
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ.pop("TEST_DATABASE_URL", None)
    django.setup()
    freeze(FROZEN / version("hearsay"))
