"""The routes of `/v1/`."""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import wraps
from http import HTTPStatus
from typing import Any, cast

from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import AuthenticationError
from pydantic import ValidationError

from adventures.models import Adventure
from adventures.play.turn import start_turn
from api import problems
from api.auth import BAD_TOKEN, GameToken
from api.game.base import GameRequest, find_player
from api.game.replies import answer_in_time
from api.openai import errors, model_list
from api.openai.chat_sync import continue_reply, sync_chat
from api.openai.completions import ChatReply, Completion
from api.openai.front_ends import answer_side_job
from api.openai.history_diff import Message, Transcript
from api.openai.schemas import CompletionIn
from api.parsers import parse_object
from moderation.identity import account_links, link_codes
from personas.dialogue.requests import read_post
from personas.models import Character
from turns.database import run_in_db_thread, run_side_work
from turns.errors import Refused, is_vanished_row
from turns.models import Attempt, Player, Turn
from turns.models.log import TURN_TEXT_LIMIT
from turns.replies.attempts import ReplyFailed
from turns.replies.live import Answer, LiveReply
from turns.replies.request_ids import Accepted

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]

_authenticate = GameToken()


def route(method: str) -> Callable[[View], View]:
    """Let in one method with a token, and answer every refusal in OpenAI's shape."""

    def decorate(view: View) -> View:
        @csrf_exempt  # No session is ever read.
        @wraps(view)
        async def guarded(request: HttpRequest, **arguments: str) -> HttpResponseBase:
            if request.method != method:
                refusal = errors.respond(problems.describe_wrong_method(method))
                refusal["Allow"] = method
                return refusal
            try:
                if (user := await _authenticate(request)) is None:
                    raise AuthenticationError
                cast(GameRequest, request).auth = user
                return await view(request, **arguments)
            except Exception as error:
                if (problem := _describe(error)) is None:
                    raise
                return errors.respond(problem)

        return guarded

    return decorate


@route("GET")
async def list_models(request: GameRequest) -> HttpResponseBase:
    models = await run_in_db_thread(model_list.list_models, request.auth)
    return JsonResponse({"object": "list", "data": models})


@route("GET")
async def get_model(request: GameRequest, name: str) -> HttpResponseBase:
    adventure, character = await run_in_db_thread(model_list.find_model, request.auth, name)
    return JsonResponse(model_list.describe_model(adventure, character.persona))


@route("POST")
async def complete_chat(request: GameRequest) -> HttpResponseBase:
    asked = CompletionIn.model_validate(parse_object(request.body))
    spoken = asked.list_spoken()

    def meet() -> tuple[Adventure, Character, Player]:
        adventure, character = model_list.find_model(request.auth, asked.model)
        link_codes.refuse_codes(situation=asked.situation)
        return adventure, character, find_player(request, adventure, asked.player_id)

    last = spoken[-1]
    if last.by_player and len(spoken) == 1 and (answer := answer_side_job(last.text)):
        await run_in_db_thread(model_list.find_model, request.auth, asked.model)
        return Completion(asked).respond(ChatReply(answer))
    if last.by_player and link_codes.find_codes(last.text):
        await run_side_work(lambda: account_links.redeem_code(meet()[2], last.text))
        return Completion(asked).respond(ChatReply(account_links.LINKED))

    begun, answer_asked = "", answer_in_time(asked.cues)

    def accept() -> tuple[Adventure, Accepted]:
        nonlocal begun, answer_asked
        adventure, character, player = meet()
        if not last.by_player:
            accepted, begun = continue_reply(character, player, last.text)
            answer_asked = answer_in_time(replace(asked.cues, begun=begun))
            return adventure, accepted
        transcript = Transcript.split([each for each in spoken if not _is_about_linking(each)])
        greets = adventure.is_chat_with(character)
        # `sync_chat` is one transaction, which should find the post classified already.
        read_post(Turn.Mode.SAY, last.text[:TURN_TEXT_LIMIT], player)
        return adventure, sync_chat(character, player, transcript, cues=asked.cues, greets=greets)

    async def write(adventure: Adventure, attempt: Attempt, live: LiveReply) -> Answer:
        live.append_only = bool(asked.stream)
        return await answer_asked(adventure, attempt, live)

    _, live = await start_turn(accept, write)
    return await Completion(asked, begun).deliver(live)


@csrf_exempt
def answer_unknown_route(request: HttpRequest, name: str) -> HttpResponseBase:
    detail = "This server has only /v1/models and /v1/chat/completions."
    return errors.respond(problems.describe_problem(HTTPStatus.NOT_FOUND, "unknown_url", detail))


def _is_about_linking(message: Message) -> bool:
    """A link code and its answer are no part of the chat, however often they are resent."""
    if message.by_player:
        return bool(link_codes.find_codes(message.text))
    return message.text == account_links.LINKED


def _describe(error: Exception) -> dict[str, Any] | None:
    match error:
        case Refused():
            return problems.describe_refusal(error)
        case ReplyFailed():
            return problems.describe_failure(error)
        case _ if is_vanished_row(error):
            return problems.describe_vanished(error)
        case Http404():
            return problems.describe_missing()
        case RequestDataTooBig():
            return problems.describe_too_big()
        case AuthenticationError():
            return problems.describe_problem(HTTPStatus.UNAUTHORIZED, "invalid_api_key", BAD_TOKEN)
        case ValidationError() if error.title == CompletionIn.__name__:
            return problems.describe_invalid(
                {".".join(map(str, each["loc"])): [f"{each['msg']}."] for each in error.errors()}
            )
    return None
