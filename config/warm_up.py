"""Getting the slow first steps of a reply out of the way while nobody is waiting."""

import gc
import sys

from inference.choice import get_story_model
from inference.imports import import_sdk
from inference.interface import get_window
from prose.rarity import load_common_words
from turns.database import release_connection

# Little and often: a collection of 20,000 objects holds an action up for 20 ms.
COLLECTION_THRESHOLDS = (2_000, 2, 200)
# After each of its many small queries, an action may wait this long for a thread that does upkeep.
THREAD_SWITCH_SECONDS = 0.001


def warm_up() -> None:
    model = get_story_model()
    release_connection()
    if not model.built_in:
        get_window(model)
    load_common_words()
    import_sdk(model.name.partition(":")[0])
    # A full collection would otherwise walk every module, in the middle of someone's action.
    gc.freeze()
    gc.set_threshold(*COLLECTION_THRESHOLDS)
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
