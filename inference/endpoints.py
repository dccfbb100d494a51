"""Parse model names, and validate a service's address and API key."""

from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit

from inference.interface import Failure, ModelError


class Service(StrEnum):
    LOCAL = "local"
    ANTHROPIC = "anthropic"
    OPENAI = "openai"


DEFAULT_ADDRESSES = {
    Service.ANTHROPIC: "https://api.anthropic.com",
    Service.OPENAI: "https://api.openai.com/v1",
}


@dataclass(frozen=True)
class Endpoint:
    address: str = ""
    key: str = field(default="", repr=False)

    @property
    def host(self) -> str:
        """The part of the address that is safe to show."""
        return urlsplit(self.address).netloc.rpartition("@")[2]


def parse_model_name(name: str) -> tuple[Service, str]:
    """Split `service:model`. A bare `local` leaves the choice of model to Hearsay."""
    prefix, _, model = (piece.strip() for piece in name.partition(":"))
    if prefix not in set(Service) or not (model or prefix == Service.LOCAL):
        # The name is not repeated, as it may be a key pasted in the wrong place.
        raise ModelError(
            Failure.MISCONFIGURED,
            "The model setting must read anthropic:MODEL, openai:MODEL or local:HUB_ID_OR_FOLDER.",
        )
    return Service(prefix), model


def is_valid_address(address: str) -> bool:
    try:
        url = urlsplit(address)
        is_reachable = bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    is_one_word = address.isprintable() and " " not in address
    return is_reachable and is_one_word and url.scheme in {"http", "https"}


def is_valid_key(key: str) -> bool:
    """Whether the key can go in a header. HTTP clients quote one that can't in their errors."""
    return key.isascii() and key.isprintable()
