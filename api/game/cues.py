"""What a game tells a character for one line: the situation, the time and what it may do."""

from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

from api.game.base import Body
from moderation.identity.link_codes import refuse_codes
from personas.actions import schemas
from personas.actions.schemas import AllowedAction
from personas.dialogue.reply_inputs import ReplyOptions
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH

ACTIONS_LIMIT = 100
DESCRIPTION_LENGTH = 500

ActionName = Annotated[str, Field(min_length=1, max_length=NAME_LENGTH)]


class AllowedActionIn(Body):
    name: ActionName
    description: Annotated[str, Field(max_length=DESCRIPTION_LENGTH)] | None = None
    parameters: dict[str, Any] | None = Field(
        default=None, description="The JSON Schema of an object with a property for each argument."
    )


# Told apart first, so that a mistake gets the errors of one kind only.
Offered = Annotated[
    Annotated[ActionName, Tag("name")] | Annotated[AllowedActionIn, Tag("action")],
    Discriminator(lambda given: "name" if isinstance(given, str) else "action"),
]


class CuesIn(Body):
    situation: Annotated[str, Field(max_length=TURN_TEXT_LIMIT)] | None = None
    allowed_actions: Annotated[list[Offered], Field(max_length=ACTIONS_LIMIT)] | None = None
    game_time: Annotated[str, Field(max_length=NAME_LENGTH)] | None = Field(
        default=None, description='The time in the game\'s own words, such as "day 3, dusk".'
    )

    @property
    def cues(self) -> ReplyOptions:
        allowed = tuple(
            each
            if isinstance(each, str)
            else AllowedAction(each.name, each.description or "", each.parameters)
            for each in self.allowed_actions or ()
        )
        return ReplyOptions(self.situation or "", allowed, game_time=self.game_time or "")

    def require_usable(self) -> None:
        """Call it off the event loop, before anything is stored."""
        refuse_codes(situation=self.situation, game_time=self.game_time)
        schemas.require_usable(self.cues.allowed_actions)
