"""A creator writes a world's script through the API."""

from adventures.authoring.scripts import has_script_to_run
from adventures.models import World

SHOUT = "const modifier = (text) => ({ text: text.toUpperCase() });\nmodifier(text);\n"
EMPTY = {"library": "", "input": "", "context": "", "output": ""}


def runs(slug):
    return has_script_to_run(World.objects.get(slug=slug))


def test_a_script_runs_once_it_is_put_and_until_its_owner_or_the_host_says_no(game, settings):
    path = f"/api/v1/worlds/{game.world}/scripts/"
    assert game.caller.ask("GET", path) == EMPTY | {"enabled": False}

    game.caller.ask("PUT", path, {"library": "// Only a library.\n"})
    assert not runs(game.world)
    game.caller.ask("PUT", path, {"output": SHOUT})
    assert game.caller.ask("GET", path) == EMPTY | {"output": SHOUT, "enabled": True}
    assert runs(game.world)

    assert game.caller.ask("PATCH", path, {"enabled": False})["output"] == SHOUT
    assert not runs(game.world)
    game.caller.ask("PATCH", path, {"enabled": True})
    settings.SCRIPTS_ALLOWED = False
    assert not runs(game.world)
