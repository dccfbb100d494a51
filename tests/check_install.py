"""Checks that an installed `hearsay` serves without the checkout.

python -m tests.check_install PATH_TO_HEARSAY
"""

import re
import sys
import tempfile

from tests.live_server import LiveServer


def check_install(program):
    with tempfile.TemporaryDirectory() as folder, LiveServer(folder, command=[program]) as server:
        for path in ("/accounts/login/", "/admin/login/"):
            page = server.request("GET", path)
            assets = re.findall(r'"(/static/[^"]+)"', page.text)
            assert page.status == 200, server.output
            assert assets, f"{path} links to no static file"
            for asset in assets:
                assert server.request("HEAD", asset).status == 200, f"{asset} is missing"
        worlds = server.request("GET", "/api/v1/worlds/", token=server.token).json()
        assert worlds["results"], "The sample world is missing"
    print(f"{program} serves pages, static files and the sample world.")


if __name__ == "__main__":
    check_install(sys.argv[1])
