"""Keep the import paths and names of earlier releases working, with a deprecation warning.

`table.toml` says where each one is now. Every package of an earlier release imports this module,
which installs the import hook.
"""

import inspect
import sys
import tomllib
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from traceback import walk_stack
from types import ModuleType
from typing import Any

_table = tomllib.loads(Path(__file__).with_name("table.toml").read_text(encoding="utf-8"))
MODULES: dict[str, str] = _table["modules"]
NAMES: dict[str, str] = _table["names"]
_MODULES_THAT_LOST_NAMES = {name.rpartition(".")[0] for name in NAMES}


class OldNameFinder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, MovedModuleLoader(), is_package=True)
        if name not in _MODULES_THAT_LOST_NAMES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = LostNamesLoader(name, spec.origin)
        return spec


class MovedModuleLoader(Loader):
    """Make an empty module at the old path, which looks each name up in its new place."""

    def exec_module(self, module: ModuleType) -> None:
        _warn(module.__name__, MODULES[module.__name__])
        vars(module)["__getattr__"] = partial(_look_up, module.__name__)


class LostNamesLoader(SourceFileLoader):
    """Load a module as usual, and let it look up the names that it no longer has."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_look_up, module.__name__)


def _look_up(module: str, name: str) -> Any:
    old = f"{module}.{name}"
    if old in MODULES:
        return import_module(old)
    if name == "__all__" and module in MODULES:
        renamed = [each for each in NAMES if each.rpartition(".")[0] == module]
        kept = [each for each in vars(import_module(MODULES[module])) if not each.startswith("_")]
        return [*kept, *(each.rpartition(".")[2] for each in renamed)]
    if old in NAMES:
        new = NAMES[old]
    elif module in MODULES and not name.startswith("_"):
        new = f"{MODULES[module]}.{name}"
    else:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    new_module, _, new_name = new.rpartition(".")
    found = getattr(import_module(new_module), new_name)
    _warn(old, new)
    return found


def _warn(old: str, new: str) -> None:
    frame, line = next(
        (frame, line)
        for frame, line in walk_stack(inspect.currentframe())
        if not frame.f_globals.get("__name__", "").startswith((__name__, "importlib"))
    )
    caller = frame.f_globals.get("__name__", "")
    # Django looks for `admin` and the like in every app, and a released migration can't change.
    if not caller.startswith("django.") and ".migrations." not in caller:
        seen = frame.f_globals.setdefault("__warningregistry__", {})
        where = frame.f_code.co_filename, line, caller
        warnings.warn_explicit(f"{old} is now {new}.", DeprecationWarning, *where, seen)


sys.meta_path.insert(0, OldNameFinder())
