"""Read and save a world's script."""

import json
from collections.abc import Mapping
from hashlib import sha256

from django.conf import settings
from django.db import transaction
from django.db.models import OuterRef, Subquery

from accounts.models import User
from adventures.models import Script, ScriptVersion, World
from adventures.models.scripts import HOOKS, SCRIPT_LIMIT
from prose.cleaning import clean_text
from prose.patches import make_patch
from turns.errors import Invalid


def get_script(world: World) -> Script:
    """Return the world's script, or an unsaved empty one, which needs nobody's agreement."""
    newest = ScriptVersion.objects.filter(script=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    stored = Script.objects.filter(world=world).annotate(newest=Subquery(newest)).first()
    if stored is None:
        return Script(world=world, enabled=True)
    stored.version = stored.newest or 0
    return stored


def list_conflicts(script: Script, texts: Mapping[str, str], *, based_on: int) -> list[str]:
    """Return the texts that saving these would replace, and that have changed since a version."""
    since = ScriptVersion.objects.filter(script__world=script.world_id, pk__gt=based_on)
    differing = (part for part, text in texts.items() if text != getattr(script, part))
    return [part for part in differing if since.filter(patches__has_key=part).exists()]


def has_script_to_run(world: World) -> bool:
    """Say, with no query, whether the world has a hook that its owner and the host allow."""
    return bool(settings.SCRIPTS_ALLOWED and world.script_digest)


def compute_digest(texts: Mapping[str, str]) -> str:
    return sha256(json.dumps(texts, sort_keys=True).encode()).hexdigest()


def require_within_limit(texts: Mapping[str, str]) -> None:
    if (length := sum(map(len, texts.values()))) > SCRIPT_LIMIT:
        raise Invalid(
            max(texts, key=lambda part: len(texts[part])),
            f"The script has {length:,} characters in all. The limit is {SCRIPT_LIMIT:,}.",
        )


@transaction.atomic
def save_script(
    world: World, texts: Mapping[str, str], *, enabled: bool, by: User | None, reason: str = ""
) -> Script:
    """Replace the texts that are given, as a new version, and switch the script on or off."""
    World.with_hidden.select_for_update(no_key=True).get(pk=world.pk)
    script = get_script(world)
    before = script.texts
    after = before | {part: clean_text(text) for part, text in texts.items()}
    require_within_limit(after)
    vars(script).update(after, enabled=enabled)
    script.save()
    changed = [part for part in after if after[part] != before[part]]
    if changed:
        patches = {part: make_patch(after[part], before[part]) for part in changed}
        script.version = script.versions.create(by=by, reason=reason, patches=patches).pk
    runs = enabled and any(after[hook].strip() for hook in HOOKS)
    world.script_digest = compute_digest(after) if runs else ""
    World.with_hidden.filter(pk=world.pk).update(script_digest=world.script_digest)
    return script
