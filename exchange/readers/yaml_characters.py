"""A character as YAML, as text-generation-webui writes it and SillyTavern imports it."""

import json
import re
from typing import Any

import yaml

from exchange import limits
from exchange.bundles import Bundle
from exchange.decoding import parse_json
from exchange.limits import BadFile
from exchange.readers.json_formats import read_document
from exchange.uploads import Upload

# YAML is read far more slowly than JSON.
YAML_LIMIT_MB = 1

_START = re.compile(r"(?:[ \t]*+(?:#.*+|---[ \t]*+)?+\n)*+\w++:")
_NAME = re.compile(r"(?m)^(?:name|char_name|spec):")
_TRAIT = re.compile(r"(?m)^(?:context|greeting|description|personality|char_persona|data):")
# Front matter closes with a second line of dashes, and a story follows it.
_FRONT_MATTER = re.compile(r"(?s)\s*+---\n.*?\n---\n\s*+\S")
_NULL = "tag:yaml.org,2002:null"


class _Loader(yaml.BaseLoader):
    """Reads every value but null as text, so that a character may be called No."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        # A few lines of aliases can stand for gigabytes.
        if self.check_event(yaml.AliasEvent):
            raise BadFile("The YAML has an alias (*name). Write its value out in full.")
        return super().compose_node(parent, index)


_Loader.add_implicit_resolver(_NULL, re.compile(r"(?:null|~)$"), list("n~"))
_Loader.add_constructor(_NULL, lambda loader, node: None)


def read_yaml_character(upload: Upload) -> Bundle | None:
    text = upload.text
    is_character = _START.match(text) and _NAME.search(text) and _TRAIT.search(text)
    if not is_character or _FRONT_MATTER.match(text):
        return None
    limits.check_size(upload.size, YAML_LIMIT_MB, "The YAML")
    document = parse_json(json.dumps(_parse(text)))
    bundle = read_document({"spec": "chara_card_v2", "data": {}} | document, upload)
    bundle.format = "YAML character"
    return bundle


def _parse(text: str) -> dict[str, Any]:
    try:
        document = _Loader(text).get_single_data()
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1:,}" if error.problem_mark else ""
        raise BadFile(f"The YAML is damaged: {error.problem}.", place) from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise BadFile("The YAML is damaged, or nested too deep.") from error
    if not isinstance(document, dict):
        raise BadFile("The YAML holds no character.")
    return document
