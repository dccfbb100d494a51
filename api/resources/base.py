"""What the resources have in common."""

from collections.abc import Callable
from typing import Any, cast

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db.models import QuerySet
from django.http import Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from accounts.models import User
from api.problems import ERRORS_SHOWN
from moderation.identity.link_codes import refuse_codes_within
from turns import limits

UUID_PATTERN = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# For a list or a mapping that has no limit of its own.
ITEMS_LIMIT = 10_000


class Resource(viewsets.GenericViewSet):
    lookup_value_regex = "[0-9]{1,18}"

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self.user.is_authenticated and self.user.grant.token_id is None:
            limits.admit_call(self.user)  # A token's call was counted when it was authenticated.
        sends_json = request.method not in SAFE_METHODS and "json" in request.content_type
        if sends_json and any("json" in parser.media_type for parser in self.get_parsers()):
            refuse_codes_within(dict(request.data))

    def read_query(self, serializer_class: type[serializers.Serializer]) -> dict[str, Any]:
        query = serializer_class(data=self.request.query_params.dict())
        query.is_valid(raise_exception=True)
        return query.validated_data

    def read_body(self, serializer_class: type[serializers.Serializer]) -> dict[str, Any]:
        body = serializer_class(data=self.request.data, context=self.get_serializer_context())
        body.is_valid(raise_exception=True)
        return body.validated_data


class Strict(serializers.Serializer):
    """A misspelt field is refused by name rather than ignored."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            named = sorted(unknown)[:ERRORS_SHOWN]
            raise serializers.ValidationError({name: ["Unknown field."] for name in named})
        for name, given in data.items() if isinstance(data, dict) else ():
            # The field would first check every item, however many there are.
            field = self.fields[name]
            most = getattr(field, "max_length", None) or ITEMS_LIMIT
            if hasattr(field, "child") and isinstance(given, list | dict) and len(given) > most:
                raise serializers.ValidationError({name: [f"Give at most {most:,} items."]})
        return super().to_internal_value(data)


@extend_schema_field(OpenApiTypes.STR)
class ReachableField(serializers.SlugRelatedField):
    """A link to a row that the caller may reach. Any other looks like a missing one."""

    def __init__(
        self, find: Callable[[User], QuerySet[Any]], slug_field: str, **kwargs: Any
    ) -> None:
        self.find = find
        super().__init__(slug_field=slug_field, **kwargs)

    def get_queryset(self) -> QuerySet[Any]:
        return self.find(self.context["request"].user)

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str | int):
            self.fail("invalid")
        try:
            return self.get_queryset().get(**{str(self.slug_field): data})
        except ObjectDoesNotExist as error:
            raise Http404 from error
        except (TypeError, ValueError, ValidationError):
            self.fail("invalid")


class ConversationQuery(serializers.Serializer):
    conversation = serializers.IntegerField(default=None, help_text="The story, unless given.")
