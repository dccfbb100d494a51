"""A site with one of everything, all in one caller's reach, and requests that point at it."""

from functools import cache

from django.test import Client

from accounts.tokens import issue_token
from personas.models import Persona
from tests.roles.site import build_site

DOCUMENTS = {"resources": "/api/v1/openapi.json", "game": "/api/game/v1/openapi.json"}


@cache
def read_document(api):
    return Client().get(DOCUMENTS[api]).json()


class Site:
    def __init__(self, model):
        users, self.rows = build_site(model)
        caller = users["player"]
        caller.role = "owner"
        caller.save()
        self.headers = {"Authorization": f"Bearer {issue_token(caller)}"}
        self.ids = self._list_ids()
        Persona.objects.filter(slug="marta").update(locked=False)
        groups = f"/api/game/v1/adventures/{self.ids['adventure']}/groups"
        made = Client(headers=self.headers).post(
            groups, {"npcs": ["marta"], "player_ids": ["ana"]}, "application/json"
        )
        self.group = made.json()["id"]

    def fill_path(self, path, name):
        """Return the real value for one of a path's parameters, or None if the site has none."""
        collection = path.partition(f"/{{{name}}}")[0].rpartition("/")[2]
        if name == "name":
            return "archive"
        if name == "group":
            return self.group
        if name not in ("id", "slug"):
            return self.ids.get(name)
        kind = {"memories": "memory", "summaries": "summary", "notebooks": "note"}.get(collection)
        row = self.rows.get(kind or collection.replace("-", "").removesuffix("s"))
        return row and str(getattr(row, name))

    def fill_fields(self, path, value, field=None):
        """Return a body or a query with real ids in place of those of the right type."""
        if isinstance(value, dict):
            return {key: self.fill_fields(path, each, key) for key, each in value.items()}
        if isinstance(value, list):
            return [self.fill_fields(path, each, field) for each in value]
        if field == "ids":
            field = "report_id" if "/reports/" in path else "card_id"
        real = self.ids.get(field)
        return real if real is not None and type(real) is type(value) else value

    def _list_ids(self):
        rows = self.rows
        ids = {f"{kind}_id": row.pk for kind, row in rows.items()}
        return ids | {
            **dict.fromkeys(("adventure", "adventure_id"), str(rows["adventure"].pk)),
            "bridge_id": str(rows["bridge"].pk),
            **dict.fromkeys(("npc", "npcs", "slugs", "teller", "to", "persona"), "marta"),
            **dict.fromkeys(("id", "memories"), rows["memory"].pk),
            "conversation": rows["turn"].conversation_id,
            "hearer": "bram",
            "player_id": "ana",
            "turn": rows["turn"].pk,
            "world": rows["world"].slug,
        }
