"""The narrator doesn't put words in a character's mouth. It hands over, and they speak."""

from adventures.scenes import Scene
from personas.models import Character
from turns.replies.tags import split_tags

TAG = "speak"
HANDOVER = (
    'Those listed under "People here" speak for themselves, so never write their words. If one '
    f"should speak now, end with a tag such as [{TAG}: Name]"
)


def ask_for_handover(scene: Scene) -> str:
    """Return the request for a handover, with someone who is present as its example."""
    return HANDOVER.replace("Name]", f"{scene.present[0]}]")


def split_handover(text: str, scene: Scene) -> tuple[str, Character | None]:
    """Return the narration without its tag, and who of those present should speak next."""
    narration, tags = split_tags(text, (TAG,))
    return narration, scene.find_character(tags[TAG]) if TAG in tags else None
