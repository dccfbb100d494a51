from django.urls import path, re_path

from adventures.api.resources.base import UUID_PATTERN
from adventures.pages import exports, groups, joining, portraits, profiles, tokens, views

urlpatterns = [
    path("", views.show_library, name="library"),
    re_path(r"^worlds/(?P<slug>[-\w]+)/start/$", views.start_world, name="start-world"),
    path("join/<slug:secret>/", joining.join, name="join-adventure"),
    path("adventures/new/", views.start_premise, name="start-premise"),
    path("adventures/<uuid:adventure_id>/", views.play, name="play"),
    re_path(
        rf"^adventures/(?P<adventure_id>{UUID_PATTERN})/chat/(?P<npc>[-\w]+)/$",
        views.chat,
        name="chat",
    ),
    re_path(
        rf"^adventures/(?P<adventure_id>{UUID_PATTERN})/groups/(?P<group>[-\w]+)/$",
        groups.show_group,
        name="group-chat",
    ),
    path("adventures/<uuid:adventure_id>/rename/", views.rename, name="rename-adventure"),
    path(
        "adventures/<uuid:adventure_id>/export/", exports.offer_adventure, name="export-adventure"
    ),
    re_path(r"^worlds/(?P<slug>[-\w]+)/export/$", exports.offer_world, name="export-world"),
    path("adventures/<uuid:adventure_id>/delete/", views.delete, name="delete-adventure"),
    path(
        "portraits/<int:persona_id>/<slug:version>.webp", portraits.show_portrait, name="portrait"
    ),
    path("tokens/", tokens.edit_tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke_token, name="revoke-token"),
    path("profiles/", profiles.edit_profiles, name="profiles"),
    path("profiles/<int:profile_id>/", profiles.edit_profiles, name="edit-profile"),
    path("profiles/<int:profile_id>/delete/", profiles.delete_profile, name="delete-profile"),
]
