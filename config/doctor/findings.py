from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Finding:
    health: Health
    fact: str
    remedy: str = ""


NEEDS_DATABASE = Finding(Health.SKIPPED, "This can't be checked until the database is ready.")
