"""What the game API's routes share: request types, and looking up the ids that a game sends."""

from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpRequest
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from accounts.models import User
from adventures import access
from adventures.models import Adventure
from adventures.sharing.viewers import Viewer
from api.problems import ERRORS_SHOWN
from personas.cast import get_character
from personas.conversations import Meeting
from prose.cleaning import clean_text
from turns import players
from turns.errors import Forbidden
from turns.models import Group, Player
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


def convert_to_utc(moment: datetime) -> datetime:
    """A time with no zone is taken to be in UTC."""
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError("the date is out of range") from error


Moment = Annotated[datetime, AfterValidator(convert_to_utc)]


class GameRequest(HttpRequest):
    auth: User


class Body(BaseModel):
    """A misspelt field is refused by name rather than ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def keep_first_fields(cls, given: Any) -> Any:
        """A body with more is refused anyway, and each unknown field would cost an error."""
        most = len(cls.model_fields) + ERRORS_SHOWN
        if not isinstance(given, dict) or len(given) <= most:
            return given
        return dict(islice(given.items(), most))


class PlayerIn(Body):
    player_id: ExternalId | None = Field(default=None, description="It may be in the query too.")


OWN_PLAYER = PlayerIn()


def find_player(request: GameRequest, adventure: Adventure, player_id: str | None) -> Player:
    """Return the player that a game names, or else the caller's own."""
    return access.get_acting_player(request.auth, adventure, player_id)


def enter(
    request: GameRequest, adventure_id: UUID, player_id: str | None
) -> tuple[Adventure, Player]:
    """Return the adventure, and the player that a game names or else the caller's own."""
    adventure, player = access.get_adventure_and_player(request.auth, adventure_id, player_id)
    return adventure, player or find_player(request, adventure, player_id)


def enter_to_read(
    request: GameRequest, adventure_id: UUID, player_id: str | None
) -> tuple[Adventure, Player]:
    """Like `enter`, but a new id is a blank player who isn't stored."""
    adventure = access.get_playable_adventure(request.auth, adventure_id)
    return adventure, access.get_reading_player(request.auth, adventure, player_id)


def find_group(
    request: GameRequest, adventure: Adventure, name: str | None, player: Player | None
) -> Group | None:
    """Return the group that a game names. Only the owner makes one or adds a player this way."""
    if not name:
        return None
    group = adventure.groups.filter(external_id=name).first()
    if not _admit(request, adventure, group, player):
        return players.get_group(adventure.pk, name, player)
    return group


def _admit(
    request: GameRequest, adventure: Adventure, group: Group | None, player: Player | None
) -> bool:
    """Say whether the player is in the group already. Refuse one who may not be added."""
    if group and player and group.members.contains(player):
        return True
    viewer = Viewer(request.auth, adventure)
    # A newcomer to a group chat would read all that was said there.
    is_closed = group and (
        (player and hasattr(group, "chat")) or not viewer.may_read(group.audience)
    )
    if is_closed or not viewer.is_owner:
        raise Forbidden("That player isn't in this `group`.")
    return False


def find_meeting(
    request: GameRequest, adventure_id: UUID, npc: str, player_id: str | None, group: str | None
) -> Meeting:
    """Resolve the ids that a game sends. A new player or group is created on first use."""
    adventure = access.get_playable_adventure(request.auth, adventure_id)
    character = get_character(adventure.pk, npc)
    player = find_player(request, adventure, player_id) if player_id else None
    return Meeting(character, player, find_group(request, adventure, group, player))


def read_meeting(
    request: GameRequest, adventure_id: UUID, npc: str, player_id: str | None, group: str | None
) -> Meeting:
    """Like `find_meeting`, but nobody is created or added to a group."""
    adventure, reader = enter_to_read(request, adventure_id, player_id)
    character, player = get_character(adventure.pk, npc), reader if player_id else None
    if not group:
        return Meeting(character, player)
    found = adventure.groups.filter(external_id=group).first()
    _admit(request, adventure, found, player)
    return Meeting(character, player, found or Group(pk=players.UNSTORED_ID))
