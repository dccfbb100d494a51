"""Accounts and invitations, for owners."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.invitations import DEFAULT_DAYS, MOST_DAYS
from accounts.models import Invitation, Role, User
from adventures import people
from adventures.api.resources.base import Resource, Strict
from adventures.models import World


class IsOwner(BasePermission):
    message = "Only an owner of this site can manage its people."

    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.user, User) and request.user.is_superuser


class UserSerializer(Strict, serializers.ModelSerializer):
    role = serializers.ChoiceField(Role.choices, required=False)
    moderates: Any = serializers.SlugRelatedField(
        source="moderated_worlds",
        slug_field="slug",
        queryset=World.objects.all(),
        many=True,
        required=False,
    )

    class Meta:
        model = User
        fields = ("id", "username", "role", "is_active", "moderates", "date_joined", "last_login")
        read_only_fields = ("username", "date_joined", "last_login")

    def update(self, instance: User, validated_data: dict[str, Any]) -> User:
        role = validated_data.get("role", instance.role)
        kept = [] if role == Role.PLAYER else list(instance.moderated_worlds.all())
        return people.change_account(
            self.context["request"].user,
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

    queryset = User.objects.prefetch_related("moderated_worlds")
    serializer_class = UserSerializer
    permission_classes = (IsOwner,)

    def perform_destroy(self, instance: User) -> None:
        people.delete_account(self.user, instance)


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
        invitation, path = people.invite(self.user, **self.read_body(InvitationSerializer))
        shown = {**self.get_serializer(invitation).data, "link": request.build_absolute_uri(path)}
        return Response(shown, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: Invitation) -> None:
        people.revoke_invitation(self.user, instance)
