from accounts.models import User
from inference.complete import complete
from inference.interface import Finished, LanguageModel, ModelError, Request
from turns import limits
from turns.database import release_connection
from turns.errors import Unavailable


def ask_model(model: LanguageModel, request: Request, *, by: User) -> Finished:
    """Wait for a whole reply with no connection held. A failure becomes a plain refusal."""
    limits.require_tokens(by)
    release_connection()
    try:
        call = complete(model, request)
    except ModelError as error:
        raise Unavailable(error.failure, str(error)) from error
    limits.spend_tokens(by, [call])
    return call
