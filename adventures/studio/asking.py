from inference.complete import complete
from inference.interface import Finished, LanguageModel, ModelError, Request
from turns.database import release_connection
from turns.errors import Unavailable


def ask_model(model: LanguageModel, request: Request) -> Finished:
    """Wait for a whole reply with no connection held. A failure becomes a plain refusal."""
    release_connection()
    try:
        return complete(model, request)
    except ModelError as error:
        raise Unavailable(error.failure, str(error)) from error
