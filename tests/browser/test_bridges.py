import re

import pytest
from playwright.sync_api import expect

from tests.bridges.loopback.base import Group, Person, wait_for
from tests.bridges.loopback.onebot import OneBotClient
from tests.browser.test_cast import open_character

pytestmark = pytest.mark.browser

ANA, BO = Person(11, "Ana"), Person(12, "Bo")
CLUB = Group(21, "Book club")


def test_the_owner_takes_a_character_to_qq_and_lets_chats_in(tab, call_api, adventure_id, model):
    world = call_api("GET", f"/api/v1/adventures/{adventure_id}/")["world"]
    persona = {"archetype": "innkeeper", "name": "Marta"}
    call_api("PUT", f"/api/game/v1/worlds/{world}/npcs/marta/persona", persona)
    play = tab.open()
    open_character(play, "Marta")
    section = play.panel.locator(".bridges")
    bridge = section.locator(".bridge")

    def press(name):
        section.get_by_role("button", name=name, exact=True).click()

    def read(name):
        field = section.get_by_role("textbox", name=name, exact=True)
        expect(field).not_to_have_value("")
        return field.input_value()

    section.get_by_text("Take them to").click()
    section.get_by_label("The bot’s token").fill("my token is 123")
    press("Connect")
    expect(section.get_by_role("alert")).to_contain_text("That isn't a token")
    section.get_by_text("QQ", exact=True).click()
    press("Connect")
    expect(bridge).to_contain_text("Waiting for QQ")

    with OneBotClient() as qq:
        qq.connect(read("Address"), read("Token"))
        expect(bridge).to_contain_text(re.compile("QQ · Marta.*Connected", re.DOTALL))
        press("Get a code")
        qq.say(ANA, read("Link code"))
        qq.say(BO, "Anyone here?", group=CLUB)
        press("Let in Book club")
        expect(bridge).to_contain_text("Group · Answered")
        expect(bridge).to_contain_text("Private chat · Answered")
        model.queue("Good evening, all.")
        qq.say(BO, "Marta, hello!", group=CLUB)
        assert wait_for(lambda: qq.read(CLUB)) == ["Good evening, all."]

    press("Remove")
    play.page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(bridge).to_have_count(0)
