"""Bridges to chat services, and the chats that knock on them."""

from typing import Any

from django.db.models import Count, Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from adventures import access
from api.resources.base import UUID_PATTERN, ReachableField, Resource, Strict
from bridges import set_up
from bridges.models import Bridge, Chat
from bridges.selectors import read_state
from bridges.services import list_services
from personas.models.personas import SLUG_LENGTH

MOST_NPCS = 12
TOKEN_LENGTH = 500
# A token may become part of a URL or a header.
TOKEN_PATTERN = r"\A[A-Za-z0-9:._~+=-]+\Z"


class BridgeChangeSerializer(Strict):
    npcs = serializers.ListField(
        child=serializers.CharField(max_length=SLUG_LENGTH),
        min_length=1,
        max_length=MOST_NPCS,
        help_text="Slugs. The first answers private chats, and all are in its groups.",
    )
    token = serializers.RegexField(
        TOKEN_PATTERN,
        max_length=TOKEN_LENGTH,
        required=False,
        help_text="The bot's token. It is never returned. For `onebot`, leave it out.",
        error_messages={"invalid": "That isn't a token. Paste it alone, with no words around it."},
    )
    open = serializers.BooleanField(required=False, help_text="Answer anyone, without Let in.")
    enabled = serializers.BooleanField(required=False, help_text="True also connects afresh.")


class NewBridgeSerializer(BridgeChangeSerializer):
    service = serializers.ChoiceField(list_services())
    adventure = ReachableField(access.get_editable_adventures, "id")


class BridgeSerializer(serializers.ModelSerializer):
    service = serializers.ChoiceField(list_services())
    npcs = serializers.SerializerMethodField()
    state = serializers.SerializerMethodField(
        help_text="`connecting`, `connected`, `retrying`, `revoked` or `paused`."
    )
    path = serializers.SerializerMethodField(help_text="Where the QQ side opens its WebSocket.")
    knocking = serializers.SerializerMethodField(help_text="How many chats await a decision.")

    class Meta:
        model = Bridge
        fields = (
            *("id", "service", "adventure", "npcs", "open", "enabled", "path", "created_at"),
            *("state", "account_id", "account_name", "last_error", "last_error_at", "knocking"),
        )

    def get_npcs(self, bridge: Bridge) -> list[str]:
        return [each.persona.slug for each in (bridge.character, *bridge.others.all())]

    def get_state(self, bridge: Bridge) -> str:
        return read_state(bridge)

    def get_path(self, bridge: Bridge) -> str | None:
        return set_up.find_path(bridge.service)

    def get_knocking(self, bridge: Bridge) -> int:
        return getattr(bridge, "knocking", 0)


class BridgeWithTokenSerializer(BridgeSerializer):
    token = serializers.SerializerMethodField(help_text="For `onebot`. It is shown only now.")

    class Meta(BridgeSerializer.Meta):
        fields = (*BridgeSerializer.Meta.fields, "token")  # type: ignore[assignment]

    def get_token(self, bridge: Bridge) -> str | None:
        return bridge.read_token() if set_up.dials_in(bridge.service) else None


class BridgeQuery(serializers.Serializer):
    adventure = serializers.UUIDField(required=False)


@extend_schema_view(list=extend_schema(parameters=[BridgeQuery]))
class Bridges(Resource, mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin):
    """The bots of the caller's own adventures. Deleting one keeps what was said through it."""

    queryset = Bridge.objects.none()
    serializer_class = BridgeSerializer
    lookup_value_regex = UUID_PATTERN
    ordered_by = "created_at"

    def get_queryset(self) -> QuerySet[Bridge]:
        adventures = access.get_editable_adventures(self.user)
        bridges = Bridge.objects.filter(adventure__in=adventures)
        if self.action == "list" and (chosen := self.read_query(BridgeQuery).get("adventure")):
            bridges = bridges.filter(adventure=get_object_or_404(adventures, pk=chosen))
        knocking = Count("chats", filter=Q(chats__status=Chat.Status.KNOCKING))
        bridges = bridges.select_related("character__persona").prefetch_related("others__persona")
        return bridges.annotate(knocking=knocking)

    @extend_schema(request=NewBridgeSerializer, responses={201: BridgeWithTokenSerializer})
    def create(self, request: Request) -> Response:
        """Make a bridge. It connects within seconds, and its `state` says how that went."""
        bridge = set_up.add_bridge(**self.read_body(NewBridgeSerializer))
        return Response(BridgeWithTokenSerializer(bridge).data, status.HTTP_201_CREATED)

    @extend_schema(request=BridgeChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change a bridge's characters or token, open it to anyone, or pause it."""
        bridge, body = self.get_object(), BridgeChangeSerializer(data=request.data, partial=True)
        body.is_valid(raise_exception=True)
        set_up.change_bridge(bridge, **body.validated_data)
        return self.retrieve(request)

    @extend_schema(request=None, responses=BridgeWithTokenSerializer)
    @action(detail=True, methods=["post"], url_path="renew-token")
    def renew_token(self, request: Request, pk: str) -> Response:
        """Give a OneBot bridge a new token. The old one stops working."""
        set_up.renew_token(bridge := self.get_object())
        return Response(BridgeWithTokenSerializer(bridge).data)


class BridgeChatSerializer(Strict, serializers.ModelSerializer):
    class Meta:
        model = Chat
        fields = ("id", "room_id", "is_group", "title", "status", "created_at")
        read_only_fields = ("room_id", "is_group", "title")


class BridgeChatQuery(serializers.Serializer):
    status = serializers.ChoiceField(Chat.Status.choices, required=False)


@extend_schema_view(list=extend_schema(parameters=[BridgeChatQuery]))
class BridgeChats(Resource, mixins.ListModelMixin):
    """The private chats and groups that have written to a bridge's bot."""

    queryset = Chat.objects.none()
    serializer_class = BridgeChatSerializer

    def get_queryset(self) -> QuerySet[Chat]:
        bridges = Bridge.objects.filter(adventure__in=access.get_editable_adventures(self.user))
        chats = get_object_or_404(bridges, pk=self.kwargs["bridge_id"]).chats.all()
        return chats.filter(**self.read_query(BridgeChatQuery)) if self.action == "list" else chats

    def partial_update(self, request: Request, **ids: Any) -> Response:
        """Let a chat in, or shut it out."""
        chat, changes = self.get_object(), self.read_body(BridgeChatSerializer)
        set_up.set_status(chat, changes.get("status", chat.status))
        return Response(BridgeChatSerializer(chat).data)
