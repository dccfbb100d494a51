"""The game API's document."""

import json
from typing import Any

from ninja import NinjaAPI
from ninja.operation import Operation
from ninja.responses import NinjaJSONEncoder

from adventures.api.documents.finishing import finish, list_operations, split_docstring

DESCRIPTION = """\
What a running game calls. Worlds, adventures and memories are in the [resources API](/api/v1/docs).

`hearsay token NAME --create` prints a token. Send it as `Authorization: Bearer TOKEN`.
A new `player_id` or `group` is created on first use. Errors are `application/problem+json`.
"""


class DocumentedAPI(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods by this, so it leaves out the module."""
        return operation.view_func.__name__

    def get_openapi_schema(self, **arguments: Any) -> Any:
        # Through JSON, which makes a copy and turns the statuses into strings.
        drafted = super().get_openapi_schema(**arguments)
        document = json.loads(json.dumps(drafted, cls=NinjaJSONEncoder))
        document["info"]["description"] = DESCRIPTION
        for _, _, operation in list_operations(document):
            docstring = operation.get("description", "")
            operation["summary"], operation["description"] = split_docstring(docstring)
        return finish(document)
