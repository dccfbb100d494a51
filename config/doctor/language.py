"""The language models and the embedder."""

import asyncio
from http import HTTPStatus

import httpx2

from config.doctor.findings import Finding, Health
from inference.backends.failures import explain_rejection, explain_unreachable
from inference.backends.local.loader import NO_ENGINE, has_engine
from inference.backends.local.weights import find_weights, is_downloadable, is_hub_id
from inference.backends.window_queries import build_headers
from inference.choice import KEY_VARIABLES, MisconfiguredModel, find_endpoint
from inference.embedding.choice import get_loader
from inference.embedding.files import find_folder
from inference.interface import LanguageModel
from inference.models import ModelChoice
from inference.spec import Endpoint, Service, parse_model_name
from inference.trial import try_model

SERVER_TIMEOUT_SECONDS = 5
EMBEDDER_PATIENCE_SECONDS = 60
CHOOSE = "Choose another in the model settings, or with HEARSAY_MODEL or HEARSAY_UPKEEP_MODEL."
AWAITED = "It is fetched from Hugging Face when it is first needed. Offline, name a folder instead."


def check_model(model: LanguageModel | None, choice: ModelChoice, *, call: bool) -> Finding:
    """Check what can be checked for nothing, and with `call` have the model write a word."""
    if model is None:
        return Finding(Health.OK, "Upkeep does without one.")
    if isinstance(model, MisconfiguredModel):
        return Finding(Health.FAILED, model.problem, CHOOSE)
    service, source = parse_model_name(model.name)
    if service is Service.LOCAL:
        finding = _check_built_in(source)
    else:
        finding = _check_server(model.name, service, find_endpoint(service, choice))
    if not call or finding.health is Health.FAILED or (model.built_in and finding.remedy):
        return finding
    verdict = asyncio.run(try_model(model))
    if verdict.has_failed:
        return Finding(Health.FAILED, verdict.message, CHOOSE)
    return Finding(Health.OK, verdict.message)


def check_embedder() -> Finding:
    if (loader := get_loader()) is None:
        return Finding(Health.OK, "It is switched off, so recall goes by keywords.")
    if is_hub_id(loader.source) and not find_folder(loader.source):
        return Finding(Health.WARNING, f"{loader.source} is not on this machine yet.", AWAITED)
    if loader.wait(EMBEDDER_PATIENCE_SECONDS):
        return Finding(Health.OK, f"{loader.source} loads.")
    return Finding(
        Health.FAILED,
        loader.problem or f"{loader.source} did not load in time.",
        "Choose another, or `none`, in the model settings or with HEARSAY_EMBEDDER.",
    )


def _check_built_in(source: str) -> Finding:
    if not has_engine():
        return Finding(Health.FAILED, NO_ENGINE, CHOOSE)
    if find_weights(source):
        return Finding(Health.OK, f"{source} is on this machine.")
    if is_downloadable(source):
        return Finding(Health.WARNING, f"{source} is not on this machine yet.", AWAITED)
    return Finding(Health.FAILED, f"There is no model in {source}.", CHOOSE)


def _check_server(name: str, service: Service, endpoint: Endpoint) -> Finding:
    """Ask for the server's list of models, which tries the address and the key at no cost."""
    path = "/v1/models" if service is Service.ANTHROPIC else "/models"
    headers = build_headers(service, endpoint)
    try:
        answer = httpx2.get(
            endpoint.address + path, headers=headers, timeout=SERVER_TIMEOUT_SECONDS
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return Finding(Health.FAILED, str(explain_unreachable(endpoint, error)), CHOOSE)
    if answer.status_code in {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}:
        return Finding(
            Health.FAILED,
            str(explain_rejection(endpoint, answer.status_code, "", {})),
            f"Enter a key there, or set {KEY_VARIABLES[service]}.",
        )
    if answer.is_success:
        return Finding(Health.OK, f"{endpoint.host} answers. {name} itself was not called.")
    return Finding(
        Health.WARNING,
        f"{endpoint.host} did not list its models (status {answer.status_code}).",
        "Check its address. `hearsay doctor --call-model` tries the model itself.",
    )
