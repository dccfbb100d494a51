import re

from django.contrib import admin
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from tests.roles.site import MARKS, VISITORS, build_site
from tests.roles.table import ANYONE, MODELS, OWNER, ROUTES, STAFF, RowId
from tests.roles.visiting import Visitors

MODEL_VIEW = re.compile(r"admin:[a-z]+_([a-z]+)_(changelist|add|change|history|delete)")
# The admin redirects or refuses what these catch, and gives them no name.
UNNAMED = {"<path:object_id>/", "(?P<url>.*)$"}
WORDS = {
    **dict.fromkeys(("npc", "teller"), "marta"),
    **dict.fromkeys(("game", "slot"), "village"),
    **dict.fromkeys(("secret", "content_type_id"), "0"),
    "key": "0" * 16,
    "card": "0",
    "hearer": "bram",
    "player_id": "nobody",
    "group": "table",
    "world": "mill",
    "name": "archive",
    "app_label": "adventures",
}


def list_routes(patterns=None, namespace="", arguments=()):
    """Yield the name, the view and the names of the arguments of every route."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        names = (*arguments, *each.pattern.regex.groupindex)
        if isinstance(each, URLResolver):
            inner = f"{each.namespace}:" if each.namespace else namespace
            yield from list_routes(each.url_patterns, inner, names)
        elif str(each.pattern) not in UNNAMED or each.name:
            yield f"{namespace}{each.name}", each.callback, names


def locate(name, arguments, rows):
    """Return the route's path, pointed at the site's rows."""
    words = re.split("[:_-]", name.replace("watch-list", "watchlist"))
    subject = next((rows[word] for word in words if word in rows), None)

    def fill(argument):
        if argument in WORDS:
            return WORDS[argument]
        if argument in ("pk", "id", "object_id"):
            return subject.pk if subject else 0
        if argument in ("slug", "version"):
            return getattr(subject, argument)
        return rows[argument.removesuffix("_id")].pk

    return reverse(name, kwargs={argument: fill(argument) for argument in arguments})


def fill_in(data, rows):
    match data:
        case RowId(kind):
            return pk if isinstance(pk := rows[kind].pk, int) else str(pk)
        case dict():
            return {key: fill_in(value, rows) for key, value in data.items()}
        case list():
            return [fill_in(value, rows) for value in data]
    return data


def list_methods(view, path):
    if hasattr(view, "actions"):
        return [method.upper() for method in view.actions if method != "head"]
    if path.startswith("/api/game/"):
        return Client().options(path).get("Allow", "GET").split(", ")
    return ["GET", "POST"]


def choose_visitors(method, allowed):
    """To save time, of those who may write, or open a public page, only the lowliest tries."""
    if method == "GET" and allowed != ANYONE:
        return VISITORS
    lowliest = [name for name in VISITORS if name in allowed][-1:]
    return [name for name in VISITORS if name not in allowed or name in lowliest]


def walk_route(visitors, view, path, rule, data):
    expected, admitted = set(), set()
    for method in list_methods(view, path):
        allowed = rule.readers if method == "GET" else rule.writers
        among = choose_visitors(method, allowed)
        admitted |= visitors.send(method, path, data, allowed=allowed, among=among)
        is_post_only = method == "GET" and not admitted and not path.startswith("/api/")
        expected |= set() if is_post_only else allowed.intersection(among)
    # Otherwise a wrong address would pass for a well-guarded one.
    if shut_out := expected - admitted:
        visitors.faults.append(f"{path}: shut out {sorted(shut_out)}")


def walk_model_view(visitors, path, view, rule):
    readers = {"changelist": rule.listers, "add": rule.listers, "delete": rule.writers}
    allowed = readers.get(view, rule.readers)
    admitted = visitors.send(
        "GET", path, {"q": "zz"} if view == "changelist" else {}, allowed=allowed
    )
    if view in ("changelist", "change") and (shut_out := allowed - admitted):
        visitors.faults.append(f"{path}: shut out {sorted(shut_out)}")
    if view in ("change", "delete"):
        others = ANYONE - rule.writers
        visitors.send("POST", path, {"post": "yes"}, allowed=rule.writers, among=others)


def walk_admin_tools(visitors, rows, request):
    """Run every action on the site's row, and open every field's autocomplete."""
    for model, model_admin in admin.site._registry.items():
        options = model._meta
        if rule := MODELS.get(options.model_name):
            path = reverse(f"admin:{options.app_label}_{options.model_name}_changelist")
            others = rule.listers - rule.writers
            for action in model_admin.get_actions(request):
                chosen = {"action": action, "_selected_action": rows[options.model_name].pk}
                body = chosen | {"post": "yes"}
                visitors.send("POST", path, body, allowed=(), expect_refusal=False, among=others)
        for field in (*options.fields, *options.many_to_many):
            searchable = field.is_relation and admin.site.is_registered(field.related_model)
            if searchable:
                query = {"app_label": options.app_label, "model_name": options.model_name}
                query["field_name"] = field.name
                path = reverse("admin:autocomplete")
                visitors.send(
                    "GET", path, query, allowed=(), expect_refusal=False, among=STAFF - OWNER
                )


def test_the_table_knows_every_route_and_no_other():
    names = {name for name, _, _ in list_routes()}
    model_views = {n for n in names if (view := MODEL_VIEW.fullmatch(n)) and view[1] in MODELS}

    unknown, gone = names - model_views - ROUTES.keys(), ROUTES.keys() - names
    assert not unknown, f"Say in tests/roles/table.py who may use {sorted(unknown)}"
    assert not gone, f"These routes no longer exist: {sorted(gone)}"


def test_nobody_sees_or_changes_more_than_their_role_allows(transactional_db, model, rf):
    users, rows = build_site(model)
    visitors = Visitors(users)
    request = rf.get("/")
    request.user = users["owner"]

    walk_admin_tools(visitors, rows, request)
    # The game API comes last, because what it changes can't be rolled back.
    # Last of all comes a load, which gives every turn a new id.
    routes = sorted(list_routes(), key=lambda route: ("game:" in route[0], "load_save" in route[0]))
    for name, view, arguments in routes:
        if rule := ROUTES.get(name):
            path = locate(name, arguments, rows)
            walk_route(visitors, view, path, rule, fill_in(rule.data, rows))
        elif (found := MODEL_VIEW.fullmatch(name)) and found[1] in MODELS:
            walk_model_view(visitors, locate(name, arguments, rows), found[2], MODELS[found[1]])

    assert not visitors.faults, "\n".join(visitors.faults)
    assert visitors.seen_marks == MARKS.keys()
