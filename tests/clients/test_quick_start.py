"""The manual's examples of the clients, run as they are written."""

from zipfile import ZipFile

import pytest

from tests.clients.conftest import RUMOR
from tests.docs.manual import list_examples
from tests.live_server import ROOT


@pytest.fixture(params=["js", "python"])
def language(request):
    return request.param


@pytest.fixture
def run_examples(request, run, language):
    """Run the examples of these pages as one program, where only the client is installed."""
    project = request.getfixturevalue(f"{language}_project")
    runner = {"js": ["node", "--input-type=module", "-e"], "python": [".venv/bin/python", "-c"]}

    def run_examples(*pages):
        code = "".join(each for page in pages for each in list_examples(page, language))
        return run(project, *runner[language], code.replace("village", f"village-{language}"))

    return run_examples


def test_the_quick_start_runs_twice_and_the_next_page_goes_on_from_it(
    server, run_examples, language
):
    first = run_examples("quickstart.md")
    second = run_examples("quickstart.md", "clients.md")

    assert first.splitlines() == ["Is that so? neutral none", RUMOR]
    assert second.startswith(first)
    assert "Once there was a mill." in second
    adventures = server.request("GET", "/api/v1/adventures/", token=server.token).json()["results"]
    assert [each["world"] for each in adventures].count(f"village-{language}") == 1


def test_the_readme_s_example_runs(run_examples, language):
    assert "Is that so?" in run_examples(ROOT / "clients" / language / "README.md")


def test_both_packages_carry_their_types(python_project, js_project):
    with ZipFile(*python_project.glob("*.whl")) as wheel:
        assert "hearsay_client/py.typed" in wheel.namelist()
    assert (js_project / "node_modules/hearsay-client/dist/index.d.ts").exists()
