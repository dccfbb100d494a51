import json

import pytest

from adventures.models import World
from tests.studio.conftest import find_page, read_form

START = {"stats": {"Health": 10, "Luck": 1}, "inventory": {"Coin": 3, "Rope": 1}}


@pytest.fixture
def save(game, world, api, client):
    """Posts a starting state from a page that was opened before anyone else's change."""
    game.caller.ask("PATCH", api, {"state": START})
    form = read_form(client.get(find_page(world)))
    return lambda state: client.post(find_page(world), form | {"state": state}, follow=True)


def test_changes_to_different_rows_are_merged_and_history_words_them(
    game, world, api, client, save
):
    theirs = {"stats": {"Health": 12, "Luck": 1}, "inventory": {"Coin": 3}, "location": "the inn"}
    game.caller.ask("PATCH", api, {"state": theirs})

    # The editor writes out in full every row of a table that it touches.
    page = save(json.dumps(START | {"stats": {"Health": {"value": 10}, "Luck": {"value": 2}}}))

    assert World.objects.get().state == theirs | {"stats": {"Health": 12, "Luck": {"value": 2}}}
    assert "Both were kept" in page.text
    assert "Stat “Luck”: <del>1</del><ins>2</ins>" in client.get(find_page(world, "history")).text


def test_changes_to_one_row_show_theirs_in_words_and_a_second_save_settles_it(
    game, world, api, client, save
):
    game.caller.ask(
        "PATCH", api, {"state": {"stats": {"Health": {"value": 5, "max": 9}, "Luck": 7}}}
    )

    page = save(json.dumps(START | {"stats": {"Health": 11, "Luck": 1}}))

    assert ">Stat “Health”: 5; most 9<" in page.text
    client.post(find_page(world), read_form(page))
    assert World.objects.get().state == {"stats": {"Health": 11, "Luck": 7}}


def test_a_fault_is_named_in_words_and_nothing_is_saved(save):
    for state, message in {
        '{"stats": {"Health": {"value": 9, "max": 5}}}': "Stat “Health”: The value can",
        '{"inventory": {"Coin": 3, "Coin": 4}}': "Two rows are named “Coin”",
        '{"inventory": {"Coin": 3, "Coin ": 4}}': "Two rows are named “Coin”",
        "[1]": "The starting state: ",
    }.items():
        assert message in save(state).text
    assert World.objects.get().state == START
