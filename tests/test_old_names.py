"""What an earlier release offered can still be imported and called by its old name.

`released_names.txt` has a line for each module of 0.1.0, with its classes and its functions'
parameters. A keyword-only parameter ends in "=".
"""

import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import old_names
from tests.data_template import get_clean_environment

RELEASED = Path(__file__).with_name("released_names.txt").read_text(encoding="utf-8").splitlines()
quiet = pytest.mark.filterwarnings("ignore:.* is now :DeprecationWarning")


def takes_old_calls(function, parameters):
    positional = [name for name in parameters if not name.endswith("=")]
    keywords = dict.fromkeys(name.removesuffix("=") for name in parameters)
    signature = inspect.signature(function)
    try:
        signature.bind(*positional, **{k: None for k in keywords if k not in positional})
        by_position_only = {
            name for name, each in signature.parameters.items() if each.kind == each.POSITIONAL_ONLY
        }
        return bool(by_position_only) or signature.bind(**keywords)
    except TypeError:
        return False


@quiet
def test_every_released_class_and_function_is_there_and_takes_its_old_arguments():
    broken = []
    for module_name, *members in map(str.split, RELEASED):
        module = import_module(module_name)
        for member in members:
            name, is_function, parameters = member.removesuffix(")").partition("(")
            found = getattr(module, name, None)
            names = list(filter(None, parameters.split(",")))
            if found is None or (
                is_function and callable(found) and not takes_old_calls(found, names)
            ):
                broken.append(f"{module_name}.{member}")

    assert broken == []


@quiet
def test_each_old_name_is_the_same_object_as_its_new_one():
    def find(path):
        module, _, name = path.rpartition(".")
        return getattr(import_module(module), name)

    assert [old for old, new in old_names.NAMES.items() if find(old) is not find(new)] == []


def test_an_old_name_says_what_it_is_now():
    from adventures import lifecycle

    with pytest.warns(
        DeprecationWarning, match="is now adventures.lifecycle.initialize_adventure"
    ) as caught:
        assert lifecycle.furnish is lifecycle.initialize_adventure

    assert caught[0].filename == __file__


@quiet
def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ImportError):
        from turns.lanes import never_was  # noqa: F401
    with pytest.raises(ModuleNotFoundError):
        import_module("adventures.api.never_was")


def test_a_script_is_warned_of_its_own_old_imports_and_of_no_others(tmp_path):
    script = (
        "import django; django.setup()\n"
        "from django.db.migrations.loader import MigrationLoader; MigrationLoader(None)\n"
        "import config.asgi, config.urls\n"
        "from adventures.exchange.importing import *\n"
        "from adventures.cards.models import Card\n"
        "print(Card._meta.db_table, import_uploads.__module__)"
    )
    settings = {"DJANGO_SETTINGS_MODULE": "config.settings", "HEARSAY_DATA_DIR": str(tmp_path)}

    done = subprocess.run(
        [sys.executable, "-W", "always::DeprecationWarning", "-c", script],
        env=get_clean_environment() | settings,
        capture_output=True,
        text=True,
    )

    assert done.stdout == "adventures_card exchange.importing\n"
    warned = [line for line in done.stderr.splitlines() if " is now " in line]
    assert "models.Card is now adventures.models.cards.Card." in done.stderr
    assert all(line.startswith("<string>") for line in warned)
