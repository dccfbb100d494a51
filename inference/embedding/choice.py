"""Choose the embedder: by the environment, else the settings page, else the default."""

from functools import lru_cache

from inference.choice import NO_MODEL, read_variable
from inference.embedding.embedder import Embedder
from inference.embedding.files import MULTILINGUAL_EMBEDDER
from inference.embedding.loader import Loader
from inference.models import ModelChoice
from prose.messages import fill_message, gettext_noop, join_messages

EMBEDDER_VARIABLE = "HEARSAY_EMBEDDER"
# A folder with a copy of the multilingual embedder, or `none`.
MULTILINGUAL_VARIABLE = "HEARSAY_MULTILINGUAL_EMBEDDER"
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"


def get_loader() -> Loader | None:
    """Return the loader of the chosen embedder, or None if recall should do without."""
    name = _read_chosen_name() or DEFAULT_EMBEDDER
    return None if name.lower() == NO_MODEL else _get_loader(name.removeprefix("local:"))


def get_multilingual_loader() -> Loader | None:
    """Return the loader of the embedder that knows many languages, unless embedders are off."""
    name = read_variable(MULTILINGUAL_VARIABLE) or MULTILINGUAL_EMBEDDER
    return None if name.lower() == NO_MODEL or not get_loader() else _get_multilingual_loader(name)


def get_second_loader() -> Loader | None:
    """Return recall's loader for text that isn't English. An embedder chosen by name needs none."""
    return None if _read_chosen_name() else get_multilingual_loader()


def get_ready_embedder() -> Embedder | None:
    """Return the chosen embedder if it is loaded. If not, set about that and return None."""
    loader = get_loader()
    return loader.wait(0) if loader else None


def describe_embedder() -> str:
    """Say, for the settings page, how memories are found just now."""
    loader = get_loader()
    if loader is None:
        return gettext_noop("Memories are now found by keywords alone.")
    if loader.is_loading:
        return fill_message(
            "%(source)s is being loaded. Until then, memories are found by keywords.",
            source=loader.source,
        )
    if loader.problem:
        advice = gettext_noop("Memories are found by keywords meanwhile. Save to try again.")
        return join_messages(loader.problem, advice)
    found = fill_message(
        "Memories are now found by keywords, and by meaning with %(source)s.", source=loader.source
    )
    if (second := get_second_loader()) is None:
        return found
    if second.problem:
        loss = gettext_noop("Other languages than English are found less well.")
        return join_messages(found, second.problem, loss)
    now = gettext_noop("Other languages than English go to %(source)s.")
    later = gettext_noop("Other languages than English will go to %(source)s once it is loaded.")
    return join_messages(
        found, fill_message(now if second.embedder else later, source=second.source)
    )


def _read_chosen_name() -> str:
    return read_variable(EMBEDDER_VARIABLE) or ModelChoice.load().embedder


# Only one is kept, so that choosing another frees the memory of the last.
@lru_cache(maxsize=1)
def _get_loader(source: str) -> Loader:
    return Loader(source)


_get_multilingual_loader = lru_cache(maxsize=1)(Loader)
