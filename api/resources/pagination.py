from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from turns.errors import Invalid

ORDERS = ["oldest", "newest"]


class PageQuery(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, required=False)
    order = serializers.ChoiceField(ORDERS, required=False)


class ResourcePagination(CursorPagination):
    """Lists run oldest first, or with `?order=newest` the other way."""

    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1_000
    page_size_query_description = "Results on a page: 100 unless given, and never over 1,000."
    cursor_query_description = "Comes in the `next` of the page before."

    def get_ordering(self, request: Request, queryset: Any, view: Any) -> tuple[str]:
        field = getattr(view, "ordered_by", "pk")
        return (f"-{field}" if request.query_params.get("order") == "newest" else field,)

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        PageQuery(data=request.query_params.dict()).is_valid(raise_exception=True)
        try:
            return super().paginate_queryset(queryset, request, view)
        except (ValueError, ValidationError, NotFound) as error:
            raise Invalid("cursor", "That cursor didn't come from this list.") from error

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        described = super().get_paginated_response_schema(schema)
        del described["properties"]["previous"]
        described["properties"]["next"] = {"type": ["string", "null"], "examples": [None]}
        return described

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        order = {"name": "order", "in": "query", "schema": {"type": "string", "enum": ORDERS}}
        return [*super().get_schema_operation_parameters(view), order]
