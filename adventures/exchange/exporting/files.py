import json
from typing import Any, NamedTuple

from django.utils.text import slugify

STEM_LENGTH = 60


class Export(NamedTuple):
    file_name: str
    media_type: str
    content: bytes


def name_file(title: object, ending: str) -> str:
    """Return a name that is safe in any folder, whatever the title holds."""
    return (slugify(str(title), allow_unicode=True)[:STEM_LENGTH] or "export") + ending


def export_json(title: object, document: Any, *, ending: str = ".json") -> Export:
    content = json.dumps(document, ensure_ascii=False, indent=2).encode()
    return Export(name_file(title, ending), "application/json", content)
