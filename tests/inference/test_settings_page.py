import pytest
from django.core import serializers

from inference.calls import complete
from inference.choice import get_story_model
from inference.models import ModelChoice
from tests.inference.calls import ask, refuse
from tests.model_server import Fault, ModelServer

PAGE = "/settings/model/"
KEY = "typed-secret"


@pytest.fixture
def submit(admin_client, server):
    def submit(**fields):
        chosen = {"service": "openai", "openai_model": "m", "openai_address": f"{server.url}/v1"}
        return admin_client.post(PAGE, chosen | fields, follow=True).text

    return submit


def test_only_a_superuser_may_see_or_change_the_model(client, django_user_model):
    assert client.get(PAGE).status_code == 302
    client.force_login(django_user_model.objects.create_user("staff", is_staff=True))

    assert client.get(PAGE).status_code == 403
    assert client.post(PAGE, {"service": "anthropic"}).status_code == 403
    assert not ModelChoice.objects.exists()


def test_a_key_is_tested_and_kept_but_never_shown_or_exported(submit, server):
    page = submit(openai_key=KEY, test="")
    later_page = submit()
    complete(get_story_model(), ask())

    assert "openai:m answered" in page
    assert [received.key for received in server.requests] == [KEY, KEY]
    assert KEY not in page + later_page + serializers.serialize("json", ModelChoice.objects.all())


def test_a_failed_test_says_why(submit, server):
    server.queue(Fault(401))

    assert "did not accept the API key" in submit(openai_key=KEY, test="")


def test_no_saved_or_environment_key_follows_a_new_address(submit, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "environment-secret")
    submit(openai_key=KEY)

    with ModelServer() as elsewhere:
        submit(openai_address=f"{elsewhere.url}/v1", test="")

    assert elsewhere.requests[0].key == ""


def test_a_saved_key_can_be_removed(submit, server):
    assert "Remove the saved key" in submit(openai_key=KEY)

    submit(openai_forget_key="on", test="")

    assert server.requests[0].key == ""


def test_a_key_in_the_environment_is_offered_and_used_once_chosen(
    admin_client, submit, server, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "environment-secret")

    page = admin_client.get(PAGE).text
    assert "ANTHROPIC_API_KEY is set" in page
    assert "environment-secret" not in page

    submit(service="anthropic", test="")
    models = [received.body["model"] for received in server.requests]
    assert models == ["claude-sonnet-5-6", "claude-haiku-5-5"]
    assert server.requests[0].key == "environment-secret"


def test_the_page_says_when_the_environment_decides(submit, connect):
    connect("openai")

    assert "Set by HEARSAY_MODEL" in submit(service="anthropic")
    assert ModelChoice.load().story_model == ""


@pytest.mark.parametrize(
    "fields",
    [
        {"service": "oracle"},
        {"openai_model": ""},
        {"openai_model": "a\0b"},
        {"openai_address": "localhost:11434"},
        {"openai_address": "http://me:password@localhost/v1"},
        {"anthropic_key": "clé"},
        {"upkeep_model": "haiku"},
    ],
)
def test_bad_input_is_refused_without_echoing_the_key(submit, fields):
    page = submit(openai_key=KEY, **fields)

    assert "Nothing was saved" in page
    assert KEY not in page
    assert not ModelChoice.objects.exists()


def test_extra_fields_are_sent_and_the_test_names_those_refused(submit, server):
    server.default = refuse("mirostat")

    page = submit(openai_extra_fields='{"seed": 7, "mirostat": 2}', test="")
    complete(get_story_model(), ask())

    assert "Its server refused these extra fields: mirostat." in page
    assert "&quot;seed&quot;: 7" in page
    assert [received.body["seed"] for received in server.requests] == [7, 7, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{seed: 7}", "at line 1, column 2."),
        ("[1]", "Enter named fields in braces"),
        ('{"": 1}', "Enter named fields in braces"),
        ('{"Model": "x", "n_predict": -1, "seed": 1}', "Leave out Model, n_predict,"),
        ('{"seed": NaN}', "be sent as JSON"),
        ('{"seed": 1e999}', "be sent as JSON"),
        ('{"seed": "\\ud83d"}', "be sent as JSON"),
        pytest.param('{"a": ' + "[" * 3900, "JSON", id="deep"),
        pytest.param('{"a": "' + "a" * 4000 + '"}', "at most 4000 characters", id="long"),
    ],
)
def test_bad_extra_fields_are_explained(submit, text, message):
    assert message in submit(openai_extra_fields=text)
    assert not ModelChoice.objects.exists()


def test_saving_forgets_what_the_server_refused(submit, server):
    server.queue(Fault(400, "Unknown field: seed"))

    for _ in range(2):
        submit(openai_extra_fields='{"seed": 7}', test="")

    assert ["seed" in received.body for received in server.requests] == [True, False, True]
