from django.urls import path, re_path
from django.urls.converters import UUIDConverter

from web import exports, guest_invitations, pictures, profiles, tokens, views

urlpatterns = [
    path("", views.show_library, name="library"),
    re_path(r"^worlds/(?P<slug>[-\w]+)/start/$", views.start_world, name="start-world"),
    path("join/<slug:secret>/", guest_invitations.join, name="join-adventure"),
    path("adventures/new/", views.start_premise, name="start-premise"),
    path("adventures/<uuid:adventure_id>/", views.play, name="play"),
    re_path(
        rf"^adventures/(?P<adventure_id>{UUIDConverter.regex})/chat/(?P<npc>[-\w]+)/$",
        views.chat,
        name="chat",
    ),
    re_path(
        rf"^adventures/(?P<adventure_id>{UUIDConverter.regex})/groups/(?P<group>[-\w]+)/$",
        views.show_group,
        name="group-chat",
    ),
    path("adventures/<uuid:adventure_id>/rename/", views.rename, name="rename-adventure"),
    path(
        "adventures/<uuid:adventure_id>/export/",
        exports.show_adventure_exports,
        name="export-adventure",
    ),
    re_path(r"^worlds/(?P<slug>[-\w]+)/export/$", exports.show_world_exports, name="export-world"),
    path("adventures/<uuid:adventure_id>/delete/", views.delete, name="delete-adventure"),
    path("portraits/<int:persona_id>/<slug:version>.webp", pictures.show_portrait, name="portrait"),
    path("sprites/<int:pk>/<slug:version>.webp", pictures.show_sprite, name="sprite"),
    path("backdrops/<int:pk>/<slug:version>.webp", pictures.show_backdrop, name="backdrop"),
    path("characters/<int:persona_id>/chat/", views.start_chat, name="start-chat"),
    path("tokens/", tokens.edit_tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke_token, name="revoke-token"),
    path("profiles/", profiles.edit_profiles, name="profiles"),
    path("profiles/<int:profile_id>/", profiles.edit_profiles, name="edit-profile"),
    path("profiles/<int:profile_id>/delete/", profiles.delete_profile, name="delete-profile"),
]
