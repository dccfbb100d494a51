"""The catalogs are whole and fresh, and a player's language goes no further than their pages."""

import re

import pytest
from babel.messages import Catalog
from django.utils import translation

from prose.messages import fill_message, join_messages
from tests import catalogs
from web.templatetags.server_messages import translate_message

CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
HAN = re.compile("[一-鿿]")


def test_every_marked_string_is_translated_and_compiled():
    marked, found = catalogs.find_marked(), catalogs.read_catalogs()

    assert {path.stem for path in found} == set(marked)
    for path, catalog in found.items():
        assert catalogs.list_faults(catalog, marked[path.stem]) == []
        is_fresh = path.with_suffix(".mo").read_bytes() == catalogs.compile_catalog(catalog)
        assert is_fresh, "Run: python -m tests.catalogs"


def test_a_missing_translation_and_a_lost_placeholder_are_named():
    catalog = Catalog("zh_Hans")
    catalog.add("Go to %(name)s", "前往%(place)s")

    faults = catalogs.list_faults(catalog, {(None, "Go to %(name)s"), (None, "Stay")})

    assert faults == ["Other placeholders: Go to %(name)s", "No translation: Stay"]


@pytest.mark.parametrize(
    "package", ["exchange", "moderation", "adventures", "personas", "memory", "turns", "prose"]
)
def test_code_that_stores_text_or_writes_prompts_cannot_follow_the_language(package):
    localized = re.compile(r"django\.utils\.(translation|formats|dateformat|timesince)")
    paths = (catalogs.ROOT / package).rglob("*.py")

    assert [path for path in paths if localized.search(path.read_text(encoding="utf-8"))] == []


@pytest.mark.django_db
def test_the_browser_chooses_and_the_switch_overrides_it(client):
    page = client.get("/accounts/login/", headers=CHINESE).text
    assert '<html lang="zh-hans">' in page
    assert "本页由 AI 模型翻译" in page
    assert "页面不存在" in client.get("/nowhere/", headers=CHINESE).text

    client.post("/language/", {"language": "en"})

    assert '<html lang="en">' in client.get("/accounts/login/", headers=CHINESE).text


def test_the_apis_and_the_admin_stay_english(admin_client):
    admin_client.get("/", headers=CHINESE)

    refusal = admin_client.post("/api/v1/worlds/", {}, "application/json", headers=CHINESE)

    assert "This field is required." in refusal.json()["detail"]
    assert not HAN.search(admin_client.get("/admin/", headers=CHINESE).text)


def test_a_browser_keeps_the_catalog_until_it_changes(client):
    first = client.get("/language/catalog.js", headers=CHINESE)
    again = client.get("/language/catalog.js", headers=CHINESE | {"If-None-Match": first["ETag"]})

    assert "Erase this turn?" in first.text
    assert again.status_code == 304


def test_a_template_translates_a_message_around_its_values():
    message = join_messages(fill_message("%(name)s answered.", name="100% Qwen"), "", "Unknown.")

    with translation.override("zh-hans"):
        assert translate_message(message) == "100% Qwen 已响应。 Unknown."
    assert message == "100% Qwen answered. Unknown."
