from accounts.models import User
from adventures.lifecycle import start_adventure
from adventures.models import Adventure, World
from turns.models.players import NAME_LENGTH


def start_playtest(world: World, creator: User) -> Adventure:
    """Begin an ordinary adventure at once, with neutral words for the world's questions."""
    return start_adventure(creator, world=world, name=f"Playtest: {world.name}"[:NAME_LENGTH])
