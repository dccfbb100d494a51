"""Accounts and invitations, for owners."""

from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.allowances import MOST_DAILY_TOKENS
from accounts.invitations import DEFAULT_DAYS, MOST_DAYS
from accounts.models import Invitation, Role, User
from adventures import access
from adventures.models import World
from api.resources.base import Resource, Strict
from moderation import user_accounts


class IsOwner(BasePermission):
    message = "Only an owner of this site can manage its people."

    def has_permission(self, request: Request, view: Any) -> bool:
        user = request.user
        return isinstance(user, User) and user.is_superuser and access.is_unlimited(user)


class UserSerializer(Strict, serializers.ModelSerializer):
    role = serializers.ChoiceField(Role.choices, required=False)
    moderates: Any = serializers.SlugRelatedField(
        source="moderated_worlds",
        slug_field="slug",
        queryset=World.objects.all(),
        many=True,
        required=False,
    )

    daily_tokens = serializers.IntegerField(
        source="allowance.daily_tokens",
        min_value=0,
        max_value=MOST_DAILY_TOKENS,
        allow_null=True,
        required=False,
        help_text="Model tokens a day, in all of this account's adventures. Null is no cap.",
    )

    class Meta:
        model = User
        fields = (
            *("id", "username", "role", "is_active", "moderates", "daily_tokens"),
            *("date_joined", "last_login"),
        )
        read_only_fields = ("username", "date_joined", "last_login")

    @transaction.atomic
    def update(self, instance: User, validated_data: dict[str, Any]) -> User:
        owner = self.context["request"].user
        if allowance := validated_data.get("allowance"):
            user_accounts.cap_account(owner, instance, allowance["daily_tokens"])
        role = validated_data.get("role", instance.role)
        kept = [] if role == Role.PLAYER else list(instance.moderated_worlds.all())
        return user_accounts.change_account(
            owner,
            instance,
            role=role,
            is_active=validated_data.get("is_active", instance.is_active),
            moderates=validated_data.get("moderated_worlds", kept),
        )


class Users(
    Resource,
    mixins.ListModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
):
    """Accounts. Deleting one deletes its adventures, and keeps its worlds."""

    queryset = User.objects.select_related("allowance").prefetch_related("moderated_worlds")
    serializer_class = UserSerializer
    permission_classes = (IsOwner,)

    def perform_destroy(self, instance: User) -> None:
        user_accounts.delete_account(self.user, instance)


class InvitationSerializer(Strict, serializers.ModelSerializer):
    days = serializers.IntegerField(
        write_only=True, default=DEFAULT_DAYS, min_value=1, max_value=MOST_DAYS
    )
    role = serializers.ChoiceField(Role.choices)
    used_by = serializers.CharField(source="used_by.username", default=None, read_only=True)

    class Meta:
        model = Invitation
        fields: tuple[str, ...] = ("id", "role", "note", "days", "expires_at", "used_at", "used_by")
        read_only_fields = ("expires_at", "used_at")


class NewInvitationSerializer(InvitationSerializer):
    link = serializers.URLField(read_only=True, help_text="Shown only this once.")

    class Meta(InvitationSerializer.Meta):
        fields = (*InvitationSerializer.Meta.fields, "link")


class Invitations(
    Resource, mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin
):
    """Links that each create one account. Deleting one revokes it."""

    queryset = Invitation.objects.select_related("used_by")
    serializer_class = InvitationSerializer
    permission_classes = (IsOwner,)

    @extend_schema(responses={201: NewInvitationSerializer})
    def create(self, request: Request) -> Response:
        invitation, path = user_accounts.invite(self.user, **self.read_body(InvitationSerializer))
        shown = {**self.get_serializer(invitation).data, "link": request.build_absolute_uri(path)}
        return Response(shown, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: Invitation) -> None:
        user_accounts.revoke_invitation(self.user, instance)
