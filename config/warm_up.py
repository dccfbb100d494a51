"""Getting the slow first steps of a reply out of the way while nobody is waiting."""

import gc
import sys
from importlib import import_module

from inference.choice import get_story_model
from prose.rarity import load_common_words
from turns.database import release_connection

# Little and often: a collection of 20,000 objects holds an action up for 20 ms.
COLLECTION_THRESHOLDS = (2_000, 2, 200)
# After each of its many small queries, an action may wait this long for a thread that does upkeep.
THREAD_SWITCH_SECONDS = 0.001
SDK_MODULES = {"anthropic": "anthropic.resources.messages", "openai": "openai.resources.chat"}


def warm_up() -> None:
    service, _, _ = get_story_model().name.partition(":")
    release_connection()
    load_common_words()
    if service in SDK_MODULES:
        import_module(SDK_MODULES[service])
    # A full collection would otherwise walk every module, in the middle of someone's action.
    gc.freeze()
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
