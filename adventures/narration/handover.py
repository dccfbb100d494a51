"""The narrator doesn't put words in a character's mouth. It hands over, and they speak."""

from adventures.scenes import Scene
from personas.models import Character
from turns.replies.tags import split_tags

TAG = "speak"


def ask_for_handover(scene: Scene) -> str:
    return (
        "They speak for themselves, so never write their words. If one should speak now, end with "
        f"a tag such as [{TAG}: {scene.present[0]}]"
    )


def split_handover(text: str, scene: Scene) -> tuple[str, Character | None]:
    """Return the narration without its tag, and who of those present should speak next."""
    narration, tags = split_tags(text, (TAG,))
    return narration, scene.find_character(tags[TAG]) if TAG in tags else None
