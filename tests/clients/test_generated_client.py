"""A client that `openapi-typescript` makes from the OpenAPI documents."""

from tests.clients.conftest import RUMOR, copy_source

PLAY = """
import { play } from "./quickstart.js";
console.log(await play(process.env.HEARSAY, process.env.TOKEN));
"""


def test_it_compiles_and_plays_the_quick_start(npm, run, tmp_path):
    project = copy_source("tests/clients/generated", tmp_path)
    run(project, npm, "ci")

    run(project, "node", "generate.js")
    run(project, "node", "node_modules/typescript/bin/tsc")

    assert run(project, "node", "--input-type=module", "-e", PLAY) == f"NEUTRAL {RUMOR}\n"
