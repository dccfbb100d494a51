"""What the game API's routes have in common."""

from typing import Annotated

from django.http import HttpRequest
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from accounts.models import User
from prose.cleaning import clean_text
from turns.models.players import NAME_LENGTH

REQUEST_ID_LIMIT = 1_000

# Games often number their players.
ExternalId = Annotated[
    str,
    Field(min_length=1, max_length=NAME_LENGTH, coerce_numbers_to_str=True),
    # One that comes in a query hasn't been through the body's parser.
    BeforeValidator(lambda value: clean_text(value) if isinstance(value, str) else value),
]
RequestId = Annotated[str, Field(max_length=REQUEST_ID_LIMIT)]


class GameRequest(HttpRequest):
    auth: User


class Body(BaseModel):
    """A misspelt field is refused by name rather than ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class PlayerIn(Body):
    player_id: ExternalId | None = Field(default=None, description="It may be in the query too.")


OWN_PLAYER = PlayerIn()
