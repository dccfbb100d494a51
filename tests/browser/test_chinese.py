import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import OWNER
from tests.model_server import Fault

pytestmark = pytest.mark.browser

# Names that a Chinese page keeps.
KEPT = re.compile(
    r"Hearsay|English|Token|Top-[pk]|Min-p|Alt|Ctrl|Shift|Enter|Esc|Control|Option|Mac"
)
TABS = {
    "人物": ("角色", "玩家"),
    "传闻": (),
    "故事": ("状态栏", "日志", "世界书"),
    "更多": ("设置", "语音", "快捷键"),
}


@pytest.fixture
def adventure_id(call_api):
    world = {"slug": "kezhan", "name": "悦来客栈", "opening": "夜雨敲窗，客栈里只剩一盏灯。"}
    call_api("POST", "/api/v1/worlds/", world)
    persona = {"name": "阿梅", "archetype": "掌柜"}
    call_api("PUT", "/api/game/v1/worlds/kezhan/npcs/mei/persona", persona)
    return call_api("POST", "/api/v1/adventures/", {"world": "kezhan"})["id"]


def find_english(page):
    """Return English on show, but for capitals such as API, and the account's and model's names."""
    text = re.sub(f"{OWNER}|scripted", "", KEPT.sub("", page.locator("body").inner_text()))
    return re.findall("[A-Za-z][a-z]{2,}", text)


def test_a_chinese_browser_plays_in_chinese_and_switches_to_english(
    browser, owner_cookies, adventure_id, model, call_api
):
    with browser.new_context(storage_state=owner_cookies, locale="zh-CN") as context:
        page = context.new_page()
        page.goto(f"/adventures/{adventure_id}/")
        expect(page.locator("html")).to_have_attribute("lang", "zh-hans")
        expect(page.get_by_role("button", name="继续")).to_be_enabled()

        model.queue(Fault(401), "门轴吱呀一响，冷风灌了进来。")
        page.get_by_placeholder("你要做什么？").fill("推开门")
        page.get_by_role("button", name="发送").click()
        failure = page.get_by_role("alert")
        expect(failure).to_contain_text(re.compile("模型服务器.*API 密钥"))
        status = call_api("GET", f"/api/v1/adventures/{adventure_id}/conversation/")
        assert status["failure"]["detail"].isascii()
        failure.get_by_role("button", name="重试").click()
        expect(page.get_by_role("article", name="旁白")).to_contain_text("冷风")
        assert "旁白" not in model.requests[-1].system + model.requests[-1].prompt

        page.get_by_role("button", name="角色、日志、世界书和设置").click()
        for group, tabs in TABS.items():
            for name in (group, *tabs):
                page.get_by_role("tab", name=name, exact=True).click()
                expect(page.get_by_text("加载中…").filter(visible=True)).to_have_count(0)
                assert find_english(page) == [], name
        expect(page.get_by_text("本页由 AI 模型翻译")).to_be_visible()

        page.get_by_role("button", name="English").click()
        expect(page.get_by_role("article", name="Narrator")).to_contain_text("冷风")
