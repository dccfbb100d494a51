"""Choose the models: by the environment, else the settings page, else the built-in one."""

import os
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from functools import lru_cache

from inference.backends.claude import ClaudeBackend
from inference.backends.local.backend import LocalBackend, get_local_backend
from inference.backends.openai_compatible import OpenAICompatibleBackend
from inference.backends.openai_fields import parse_extra_fields
from inference.endpoints import (
    DEFAULT_ADDRESSES,
    Endpoint,
    Service,
    is_valid_address,
    is_valid_key,
    parse_model_name,
)
from inference.guard import GuardedModel
from inference.interface import Event, Failure, LanguageModel, ModelError, Request, Waiting
from inference.key_encryption import unseal_key
from inference.models import ModelChoice
from prose.messages import fill_message, gettext_noop

STORY_VARIABLE = "HEARSAY_MODEL"
UPKEEP_VARIABLE = "HEARSAY_UPKEEP_MODEL"
KEY_VARIABLES = {Service.ANTHROPIC: "ANTHROPIC_API_KEY", Service.OPENAI: "OPENAI_API_KEY"}
ADDRESS_VARIABLES = {Service.ANTHROPIC: "ANTHROPIC_BASE_URL", Service.OPENAI: "OPENAI_BASE_URL"}

NO_MODEL = "none"
RECOMMENDED_CLAUDE = "claude-sonnet-5-6"
CHEAP_CLAUDE = "claude-haiku-5-5"


@dataclass(frozen=True)
class ModelStatus:
    name: str
    label: str
    built_in: bool
    # What a player should know about the model, or "".
    notice: str
    # What the built-in model is doing to get ready, such as downloading.
    progress: Waiting | None = None


@dataclass(frozen=True)
class MisconfiguredModel:
    """Stands in for a model that can't be set up, so that pages load and each call says why."""

    problem: str
    name = "misconfigured"
    built_in = False
    small = False

    async def stream(self, request: Request) -> AsyncGenerator[Event]:
        raise ModelError(Failure.MISCONFIGURED, self.problem)
        yield  # Makes this a generator.


def get_story_model(choice: ModelChoice | None = None) -> LanguageModel:
    """Return the model that writes replies, under the saved choice unless given another."""
    choice = choice or ModelChoice.load()
    return _get_model(_get_story_name(choice), choice)


def get_upkeep_model(choice: ModelChoice | None = None) -> LanguageModel | None:
    """Return the model that summarizes and gossips, or None if upkeep should do without."""
    choice = choice or ModelChoice.load()
    if name := read_variable(UPKEEP_VARIABLE) or choice.upkeep_model:
        return None if name.lower() == NO_MODEL else _get_model(name, choice)

    story_model = get_story_model(choice)
    if story_model.name.startswith("anthropic:claude-") and "haiku" not in story_model.name:
        return _get_model(f"{Service.ANTHROPIC}:{CHEAP_CLAUDE}", choice)
    return None if story_model.small else story_model


def describe_story_model() -> ModelStatus:
    choice = ModelChoice.load()
    model = get_story_model(choice)
    if isinstance(model, MisconfiguredModel):
        return ModelStatus(
            model.name, gettext_noop("No model"), built_in=False, notice=model.problem
        )
    if backend := get_built_in_backend(choice):
        label = fill_message("%(label)s (built in)", label=backend.loader.label)
        return ModelStatus(model.name, label, True, backend.notice, backend.progress)
    return ModelStatus(model.name, parse_model_name(model.name)[1], built_in=False, notice="")


def get_built_in_backend(choice: ModelChoice | None = None) -> LocalBackend | None:
    """Return the built-in model, if it is the one that tells the story."""
    choice = choice or ModelChoice.load()
    service, _, source = _get_story_name(choice).partition(":")
    return get_local_backend(source.strip()) if service.strip() == Service.LOCAL else None


def find_endpoint(service: Service, choice: ModelChoice) -> Endpoint:
    """Return where a service is, with a key only if that key was meant for that address."""
    fixed_address = read_variable(ADDRESS_VARIABLES[service]).rstrip("/")
    typed_address = choice.openai_address if service is Service.OPENAI else ""
    address = fixed_address or typed_address or DEFAULT_ADDRESSES[service]

    is_typed = address not in {fixed_address, DEFAULT_ADDRESSES[service]}
    key = "" if is_typed else read_variable(KEY_VARIABLES[service])
    return Endpoint(
        address, key or unseal_key(choice.sealed_keys.get(service, ""), address=address)
    )


def forget_servers() -> None:
    """Forget what this process has learned of each server: its window, and what it refuses."""
    _get_remote_model.cache_clear()


def read_variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _get_story_name(choice: ModelChoice) -> str:
    return read_variable(STORY_VARIABLE) or choice.story_model or Service.LOCAL


def _get_model(name: str, choice: ModelChoice) -> LanguageModel:
    try:
        service, model = parse_model_name(name)
    except ModelError as error:
        return MisconfiguredModel(str(error))
    if service is Service.LOCAL:
        return GuardedModel(get_local_backend(model))

    endpoint = find_endpoint(service, choice)
    if not is_valid_address(endpoint.address):
        return MisconfiguredModel(
            f"{ADDRESS_VARIABLES[service]} must be an address that starts with http:// or https://."
        )
    if not is_valid_key(endpoint.key):
        return MisconfiguredModel(f"{KEY_VARIABLES[service]} holds characters that no key has.")
    try:
        return _get_remote_model(service, model, endpoint, choice.openai_extra_fields)
    except ValueError as error:
        return MisconfiguredModel(f"The extra fields in the model settings are wrong. {error}")


# Kept between calls for its open connections, and for what it has learned about its server.
@lru_cache(maxsize=8)
def _get_remote_model(
    service: Service, model: str, endpoint: Endpoint, extra_fields: str
) -> LanguageModel:
    if service is Service.ANTHROPIC:
        return GuardedModel(ClaudeBackend(model, endpoint))
    return GuardedModel(OpenAICompatibleBackend(model, endpoint, parse_extra_fields(extra_fields)))
