import html
import re
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from adventures.models import Adventure, AuditEntry, World
from exchange.exporting import CARD_FORMATS, FORMAT_NAMES, STORY_FORMATS
from tests.game import Caller


def run(*arguments):
    output = StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue().strip()


def test_the_export_pages_link_to_a_download_of_every_format(game):
    game.add_npc("marta")
    game.add_card(["well"], "The well is dry.")
    Adventure.objects.update(name='../"Été"\r\nSet-Cookie: a')
    client = Client()
    client.force_login(game.caller.user)
    assert f"/adventures/{game.id}/export/" in client.get("/").text

    for page, left_out in (
        (f"/adventures/{game.id}/export/", set()),
        (f"/worlds/{game.world}/export/", {"markdown", "chat"}),
    ):
        links = re.findall(r'href="([^"]+/exports/([^/]+)/[^"]*)"', client.get(page).text)
        assert {name for _, name in links} == set(FORMAT_NAMES) - left_out
        for link, _ in links:
            answer = client.get(html.unescape(link), headers={"Accept": "image/png"})
            assert (answer.status_code, bool(answer.content)) == (200, True)
            disposition = answer["Content-Disposition"]
            assert re.fullmatch(
                r"""attachment; filename(="|\*=utf-8'')\w?[-\w%.]+"?""", disposition
            )


def test_the_export_page_says_what_each_format_leaves_out(game, client):
    client.force_login(game.caller.user)

    page = html.unescape(client.get(f"/adventures/{game.id}/export/").text)

    notes = [each.note for each in (CARD_FORMATS | STORY_FORMATS).values()]
    assert all(note and note in page for note in notes)
    assert "These files hold the world's secrets" in page


def test_a_stranger_is_turned_away_and_a_moderator_is_logged(game, stranger):
    client = Client()
    client.force_login(stranger.user)
    for home in (f"adventures/{game.id}", f"worlds/{game.world}"):
        assert stranger.send("GET", f"/api/v1/{home}/exports/archive/").status_code == 404
        assert client.get(f"/{home}/export/").status_code == 404

    answer = Caller(is_superuser=True).send("GET", f"{game.resource}exports/markdown/")

    assert b"You stand at the gate." in answer.content
    assert AuditEntry.objects.filter(action="export adventure", adventure=game.id).exists()


def test_a_wrong_format_or_persona_is_refused_with_what_would_do(game):
    for ending, status, advice in (
        ("markdown/", 400, "archive, aidungeon"),
        ("v2-png/", 400, "Give its slug"),
        ("v2-png/?persona=nobody", 404, "no persona"),
    ):
        answer = game.caller.send("GET", f"/api/v1/worlds/{game.world}/exports/{ending}")
        assert (answer.status_code, advice in answer.text) == (status, True)


def test_the_commands_move_an_adventure_also_before_there_is_an_owner(game, tmp_path):
    with pytest.raises(CommandError, match=f"--world {game.world}"):
        run("export")
    path = run("export", "--adventure", game.id, "--output", tmp_path)
    with pytest.raises(CommandError, match="already exists"):
        run("export", "--world", game.world, "--output", path)

    run("import", path)

    copy = Adventure.objects.exclude(pk=game.id).get(hidden=False)
    assert copy.story.head.text == "You stand at the gate."
    assert copy.players.get().user == copy.owner != game.caller.user
    assert World.objects.count() == 2
