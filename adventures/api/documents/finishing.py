"""The last pass over either API's document."""

import re
from collections.abc import Iterator
from typing import Any

from adventures.api.documents import errors, examples, streams

Document = dict[str, Any]

_SENTENCE_END = re.compile(r"\.(?:\s+|$)")


def finish(document: Document) -> Document:
    document["components"]["schemas"]["Problem"] = errors.PROBLEM_SCHEMA
    document["components"]["responses"] = errors.describe_responses()
    for path, method, operation in list_operations(document):
        examples.add_examples(operation, document["components"]["schemas"])
        streams.add_stream(operation)
        errors.add_errors(path, method, operation)
    return document


def list_operations(document: Document) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield path, method, operation


def split_docstring(docstring: str) -> tuple[str, str]:
    """Return the first sentence, as a summary in plain text, and the rest."""
    first, *rest = _SENTENCE_END.split(docstring.strip(), maxsplit=1)
    return " ".join(first.replace("`", "").split()), "".join(rest)
