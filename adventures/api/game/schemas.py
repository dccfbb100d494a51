"""What the game API's routes have in common."""

from typing import Annotated

from django.http import HttpRequest
from pydantic import BaseModel, ConfigDict, Field

from accounts.models import User
from turns.models.players import NAME_LENGTH

REQUEST_ID_LIMIT = 1_000

# Games often number their players.
ExternalId = Annotated[str, Field(min_length=1, max_length=NAME_LENGTH, coerce_numbers_to_str=True)]
RequestId = Annotated[str, Field(max_length=REQUEST_ID_LIMIT)]


class GameRequest(HttpRequest):
    auth: User


class Body(BaseModel):
    """A misspelt field is refused by name rather than ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)
