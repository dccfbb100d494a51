from turns.models.jobs import Job
from turns.models.log import Conversation, Turn
from turns.models.players import Alias, Group, LinkCode, Player
from turns.models.provenance import Provenance, Source
from turns.models.replies import Attempt, ModelCall, PromptBundle, PromptRecord
from turns.models.steering import StandingDirection
from turns.models.variables import Variable

__all__ = [
    "Alias",
    "Attempt",
    "Conversation",
    "Group",
    "Job",
    "LinkCode",
    "ModelCall",
    "Player",
    "PromptBundle",
    "PromptRecord",
    "Provenance",
    "Source",
    "StandingDirection",
    "Turn",
    "Variable",
]
