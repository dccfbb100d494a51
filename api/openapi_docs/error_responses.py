"""The errors that each operation may answer."""

from http import HTTPStatus
from typing import Any

from api import problems
from api.auth import BAD_TOKEN
from api.problems import PROBLEM_JSON, describe_problem
from turns.errors import ReplyInProgress, TooMany

PROBLEM_SCHEMA = {
    "type": "object",
    "description": "An error, as in RFC 9457.",
    "required": ["title", "status", "code", "detail"],
    "properties": {
        "title": {"type": "string", "description": "The name of the HTTP status."},
        "status": {"type": "integer"},
        "code": {"type": "string", "description": "The cause, for a program to branch on."},
        "detail": {"type": "string", "description": "The cause, for a person to read."},
        "errors": {
            "type": "object",
            "description": "What is wrong with each field. A nested one is named `events.0.text`.",
            "additionalProperties": {"type": "array", "items": {"type": "string"}},
        },
        "retry_after": {"type": "integer", "description": "As in the `Retry-After` header."},
    },
}

# These wait for a language model.
_CALLS_A_MODEL = {
    *("act", "retry", "chat", "tick"),
    *("studio_draft_create", "worlds_personas_test_chat_create"),
}
_RETRY_AFTER = {
    "description": "Seconds until the call is allowed.",
    "required": True,
    "schema": {"type": "integer", "minimum": 1},
}


def describe_responses() -> dict[str, Any]:
    meanings = {
        "A field is unknown or wrong, or the body isn't a JSON object.": problems.describe_invalid(
            {"text": ["Field required."]}
        ),
        "The token is missing, wrong, expired or revoked.": describe_problem(
            401, "not_authenticated", BAD_TOKEN
        ),
        "The account's role or the token's scope doesn't allow it.": describe_problem(
            403, "forbidden", "Only a creator can import."
        ),
        "It doesn't exist, or it is someone else's.": problems.describe_missing(),
        "It can't be done as things stand.": problems.describe_refusal(ReplyInProgress()),
        "It has changed since the `ETag` in `If-Match` was read.": describe_problem(
            412, "edit_conflict", "Someone has changed this since you read it."
        ),
        "The body is too large.": problems.describe_too_big(),
        "The body is of another media type.": describe_problem(
            415, "unsupported_media_type", 'Unsupported media type "text/plain" in request.'
        ),
        "What the prompt must hold doesn't fit the context.": describe_problem(
            422, "prompt_too_long", "The prompt doesn't fit the context."
        ),
        "A rate limit or the daily cap is reached.": problems.describe_refusal(
            TooMany("Too many calls. Try again in 12 seconds.", retry_after=12)
        ),
        "The model's reply was of no use.": describe_problem(
            502, "empty", "The model's reply had no words in it."
        ),
        "The model is down or busy.": describe_problem(
            503, "unavailable", "The model can't be reached."
        ),
        "The model took too long.": describe_problem(
            504, "timeout", "The model didn't answer in the time allowed."
        ),
    }
    schema = {"$ref": "#/components/schemas/Problem"}
    responses: dict[str, Any] = {
        _name(example["status"]): {
            "description": meaning,
            "content": {PROBLEM_JSON: {"schema": schema, "example": example}},
        }
        for meaning, example in meanings.items()
    }
    responses[_name(HTTPStatus.TOO_MANY_REQUESTS)]["headers"] = {"Retry-After": _RETRY_AFTER}
    return responses


def add_errors(path: str, method: str, operation: dict[str, Any]) -> None:
    statuses = {400, 401, 403, 404, 429}
    if method != "get":
        statuses.add(409)
    if "requestBody" in operation:
        # The game API reads every body as JSON, whatever its type.
        statuses |= {413} if path.startswith("/api/game/") else {413, 415}
    if any(each["name"] == "If-Match" for each in operation.get("parameters", ())):
        statuses.add(412)
    if operation["operationId"] in _CALLS_A_MODEL or "202" in operation["responses"]:
        statuses |= {422, 502, 503, 504}
    for status in sorted(statuses):
        reference = {"$ref": f"#/components/responses/{_name(status)}"}
        operation["responses"].setdefault(str(status), reference)


def _name(status: int) -> str:
    return f"Error{status:d}"
