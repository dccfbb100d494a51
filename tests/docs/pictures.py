"""Take the manual's pictures again, from a real server: `python -m tests.docs.pictures`.

The replies in the pictures are the scripted ones below. Everything else is Hearsay's own work.
With `--panel`, it takes only the pictures of the play page.
"""

import io
import sys
import tempfile
import time

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser.conftest import OWNER, PASSWORD, PATIENCE_MS
from tests.browser.play_page import PlayPage
from tests.chromium import find_chromium
from tests.live_server import POLL_SECONDS, ROOT, LiveServer
from tests.model_server import ModelServer

IMAGES = ROOT / "docs" / "images"
WINDOW = {"width": 1280, "height": 800}
CARDS = "title,keys,text\nThe ferry,ferry,It sails at nine.\nThe mill,mill,It burned in May.\n"


class Site:
    def __init__(self, browser, server, model):
        self.browser, self.server, self.model = browser, server, model
        self.page = self.open_browser()
        self.page.goto(server.owner_link)
        sign_up(self.page, OWNER, "Create account")
        self.token = server.issue_token(OWNER)

    def open_browser(self):
        options = {"base_url": self.server.url, "viewport": WINDOW, "reduced_motion": "reduce"}
        return self.browser.new_context(**options).new_page()

    def call(self, method, path, **body):
        answer = self.server.request(method, path, body or None, token=self.token)
        assert answer.status < 300, answer.text
        return answer.json()

    def start_sample(self):
        self.page.goto("/worlds/the-late-mr-pell/start/")
        self.page.get_by_label("What is your name?").fill("Odile")
        self.page.get_by_label("What one thing").fill("a fan")
        with self.page.expect_navigation():
            self.page.get_by_role("button", name="Begin").click()
        play = PlayPage(self.page, self.page.url.split("/")[-2])
        self.call("PATCH", f"/api/v1/adventures/{play.adventure_id}/", initiative="off")
        return play.open()

    def act(self, play, mode, text, reply, to=None):
        self.model.queue(reply)
        play.page.get_by_role("radio", name=mode, exact=True).check()
        if to:
            play.page.get_by_role("combobox", name="To", exact=True).select_option(label=to)
        play.take_turn(text)
        while self.call("GET", f"/api/game/v1/adventures/{play.adventure_id}/upkeep")["pending"]:
            time.sleep(POLL_SECONDS)


def sign_up(page, username, button):
    page.get_by_label("Username").fill(username)
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()


def save(name, subject):
    """Save a page or an element, in few colors so that the file is small."""
    time.sleep(1)
    picture = Image.open(io.BytesIO(subject.screenshot())).convert("RGB")
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(IMAGES / f"{name}.png", optimize=True)


def show_tab(play, name):
    if not play.panel.is_visible():
        play.open_tab(name)
    play.switch_tab(name)
    play.page.mouse.move(0, 0)
    return play.page.locator("#side-panel")


def picture_playing(site):
    play, page = site.start_sample(), site.page
    reply = "The ink is fresh, and the paper smells of caraway. Someone has been near an oven."
    site.act(play, "Do", "take the lantern", "It is heavier than it looks. The priest watches you.")
    site.act(play, "Do", "examine the letter", reply)
    show_tab(play, "Sheet")
    play.turns.last.hover()
    save("turn", page)

    reply = "A button, was it? Well, I never repeat things, my duck. [emote: thrilled]"
    site.act(play, "Whisper", "I found a horn button on the lighthouse stairs.", reply, "Marta")
    panel = show_tab(play, "Cast")
    save("cast", panel)
    reply = "You never! Well, it goes no further than this bar. [emote: thrilled]"
    site.act(play, "Whisper", "I stole the keeper's logbook.", reply, "Marta")
    show_tab(play, "Rumors")
    expect(play.panel.get_by_role("list", name="Who has heard")).to_contain_text("Sergeant Ilse")
    save("play", page)

    for line, reply in (
        ("I was born in Calais. I work as a clockmaker.", "A patient trade, that."),
        ("Remember that I hate eels.", "I shall warn the kitchen."),
        ("Who buried Mr. Pell?", "I did, on Monday. Dreadful weather we had."),
        ("I promise to visit the chapel tomorrow.", "Come by daylight, if you would."),
    ):
        site.act(play, "Say", line, reply, "Father Ode")
    show_tab(play, "Cast")
    play.panel.get_by_role("button", name="Father Ode").click()
    play.panel.get_by_role("radio", name="Notebooks").check()
    expect(play.panel).to_contain_text("eels")
    save("notebooks", panel)
    show_tab(play, "Journal")
    play.panel.get_by_role("button", name="Scene 1").click()
    save("journal", panel)
    save("context", show_tab(play, "Context"))
    return play


def picture_trigger(site):
    play, reply = site.start_sample(), "Alive! Well, I never repeat things, my duck."
    site.act(play, "Whisper", "Pell is alive, and hiding in the crypt.", reply, "Marta")
    expect(site.page.get_by_role("note", name="A careless word")).to_be_visible()
    show_tab(play, "Sheet")
    save("trigger", site.page)


def picture_sharing(site):
    host = site.start_sample()
    show_tab(host, "Players")
    host.panel.get_by_role("button", name="Invite by link").click()
    link = host.panel.get_by_label("Invitation link")
    expect(link).not_to_have_value("")
    guest = PlayPage(site.open_browser(), host.adventure_id)
    guest.page.goto(link.input_value())
    guest.page.locator("[name=name]").fill("Bruno")
    sign_up(guest.page, "bruno", "Join")
    guest.expect_idle()
    site.act(host, "Do", "dry my boots", "They steam by the hearth.")
    site.act(guest, "Do", "stoke the fire", "The peat flares, and the cat opens its one eye.")
    host.turns.last.scroll_into_view_if_needed()
    guest.box.fill("ask for")
    save("sharing", host.page)

    guest.box.fill("")
    host.panel.get_by_text("Start a group chat").click()
    for name in ("Marta", "Father Ode", "Bruno"):
        host.panel.get_by_role("checkbox", name=name).check()
    host.panel.get_by_label("What to call it").fill("Back room")
    host.panel.get_by_role("button", name="Start the chat").click()
    show_tab(guest, "Players")
    guest.panel.get_by_role("link", name="Back room").click()
    expect(guest.page.get_by_text("nobody has spoken yet")).to_be_visible()
    site.model.queue("Only the cat, my duck.", "I was indoors. It was very damp.")
    guest.send("Marta, who was out last night?")
    expect(host.turns).to_have_count(2)
    host.send("Is that true, Ode?")
    expect(host.turns).to_have_count(4)
    save("group", host.page)
    guest.page.close()


def picture_library(site, play):
    page = site.page
    page.goto("/")
    save("library", page)
    file = {"name": "harbor.csv", "mimeType": "text/csv", "buffer": CARDS.encode()}
    page.get_by_label("Drop files here").set_input_files(file)
    expect(page.get_by_role("button", name="Import")).to_be_enabled()
    page.get_by_role("button", name="Import").scroll_into_view_if_needed()
    save("import", page)
    page.goto(f"/adventures/{play.adventure_id}/export/")
    save("export", page)


def picture_studio(site):
    page = site.page
    page.goto("/admin/adventures/world/")
    page.get_by_role("link", name="The Late Mr. Pell").first.click()
    tabs = page.get_by_role("navigation", name="This world")
    save("studio-world", page)
    tabs.get_by_role("link", name="Card tester").click()
    page.get_by_label("Text to try").fill("You ask about the wreck.")
    page.get_by_role("button", name="Test", exact=True).click()
    save("studio-tester", page)
    tabs.get_by_role("link", name="Gossip").click()
    page.get_by_label("Who learns it").select_option(label="Marta")
    page.get_by_role("button", name="Show who hears").click()
    page.get_by_text("Gossip network").evaluate("heading => heading.scrollIntoView()")
    save("studio-gossip", page)
    tabs.get_by_role("link", name="Cast").click()
    page.get_by_role("link", name="Marta").first.click()
    site.model.queue("He paid his slate, which is more than most do.")
    page.get_by_label("Test chat").fill("What did you make of Mr. Pell?")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.get_by_text("paid his slate")).to_be_visible()
    save("studio-persona", page)


def picture_desk(site, play):
    page, adventure = site.page, play.adventure_id
    site.model.queue("They say you found a horn button on the lighthouse stairs.")
    chat = f"/api/game/v1/adventures/{adventure}/npcs/ilse/chat"
    site.call("POST", chat, player_id=None, text="Have you heard about a button?")
    page.goto(f"/admin/desk/{adventure}/")
    page.get_by_role("link", name="Why?").first.click()
    save("desk-why", page)
    rumor = page.locator(".memory", has=page.locator(".rumor"), has_text="horn button").first
    rumor.get_by_role("link", name="Trace").click()
    save("desk-rumor", page)
    page.get_by_role("link", name="Forget the source").click()
    save("desk-forget", page)
    page.goto("/admin/")
    save("desk-dashboard", page)


def main():
    expect.set_options(timeout=PATIENCE_MS)
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer() as model,
        LiveServer(folder, model.environment() | {"HEARSAY_UPKEEP_MODEL": "none"}) as server,
        sync_playwright() as playwright,
    ):
        site = Site(playwright.chromium.launch(executable_path=find_chromium()), server, model)
        play = picture_playing(site)
        picture_sharing(site)
        if "--panel" not in sys.argv:
            picture_library(site, play)
            picture_desk(site, play)
            picture_studio(site)
        picture_trigger(site)


if __name__ == "__main__":
    main()
