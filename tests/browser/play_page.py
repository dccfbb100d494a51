from playwright.sync_api import expect

TAB_GROUPS = {
    "People": ("Cast", "Players"),
    "Story": ("Sheet", "Journal", "Cards"),
    "More": ("Settings", "Context", "Voices", "Keys"),
}


class PlayPage:
    """The play page as a player uses it."""

    def __init__(self, page, adventure_id):
        self.page = page
        self.adventure_id = adventure_id
        self.box = page.get_by_role("textbox", name="Your action")
        self.turns = page.get_by_role("article")
        self.live_reply = page.locator(".live")
        self.alert = page.get_by_role("alert")
        self.panel = page.get_by_role("tabpanel").last

    def open(self):
        self.page.goto(f"/adventures/{self.adventure_id}/")
        self.expect_idle()
        return self

    def open_second_tab(self):
        return PlayPage(self.page.context.new_page(), self.adventure_id).open()

    def find_control(self, name):
        composer = self.page.get_by_role("form", name="Your next action")
        return composer.get_by_role("button", name=name)

    def press(self, name):
        self.find_control(name).click()

    def send(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def take_turn(self, text):
        count = self.turns.count()
        self.send(text)
        expect(self.turns).to_have_count(count + 2)
        self.expect_idle()

    def use_tool(self, turn, name):
        turn.hover()
        turn.get_by_role("button", name=name).click()

    def confirm(self, verb):
        self.page.get_by_role("dialog").get_by_role("button", name=verb).click()

    def open_tab(self, name):
        self.page.get_by_role("button", name="Cast, journal, cards and settings").click()
        self.switch_tab(name)

    def switch_tab(self, name):
        for group, tabs in TAB_GROUPS.items():
            if name in tabs:
                self.page.get_by_role("tab", name=group).click()
        self.page.get_by_role("tab", name=name).click()

    def expect_idle(self):
        expect(self.find_control("Continue")).to_be_enabled()

    def expect_story(self, *lines):
        expect(self.turns.locator(".prose")).to_have_text(list(lines))
