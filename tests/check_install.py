"""Checks that an installed `hearsay` serves and plays without the checkout.

python -m tests.check_install PATH_TO_HEARSAY
"""

import re
import sys
import tempfile

from tests.live_server import LiveServer
from tests.model_server import ModelServer

SHOUTING = "({ text: text.toUpperCase() })"


def check_install(program):
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer("The door opens.") as model,
        LiveServer(folder, model.environment(), command=[program]) as server,
    ):
        for path in ("/accounts/login/", "/admin/login/"):
            page = server.request("GET", path)
            assets = re.findall(r'"(/static/[^"]+)"', page.text)
            assert page.status == 200, server.output
            assert assets, f"{path} links to no static file"
            for asset in assets:
                assert server.request("HEAD", asset).status == 200, f"{asset} is missing"
        worlds = server.request("GET", "/api/v1/worlds/", token=server.token).json()
        assert worlds["results"], "The sample world is missing"
        chinese = server.request("GET", "/accounts/login/", headers={"Accept-Language": "zh-CN"})
        assert "登录" in chinese.text, "The translation is missing"
        assert play_scripted_turn(server) == "THE DOOR OPENS.", server.output
    print(f"{program} serves pages, static files and the sample world, and plays a turn.")


def play_scripted_turn(server):
    def ask(method, path, **body):
        answer = server.request(method, path, body, token=server.token)
        assert answer.status < 300, answer.text
        return answer.json()

    game = ask("PUT", "/api/game/v1/games/hall")
    scripts = {"library": "", "input": "", "context": "", "output": SHOUTING}
    ask("PUT", f"/api/v1/worlds/{game['world']}/scripts/", **scripts)
    actions = f"/api/game/v1/adventures/{game['adventure']}/actions"
    return ask("POST", actions, mode="do", text="open the door")["text"]


if __name__ == "__main__":
    check_install(sys.argv[1])
