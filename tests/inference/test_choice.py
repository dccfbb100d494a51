import pytest

from inference import choice
from inference.calls import complete
from inference.interface import Failure, ModelError
from inference.models import ModelChoice
from tests.inference.calls import ask

pytestmark = pytest.mark.django_db


def test_keys_lying_in_the_environment_choose_nothing(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "stray")
    monkeypatch.setenv("OPENAI_API_KEY", "stray")

    assert choice.get_story_model().built_in
    assert choice.describe_story_model().built_in
    assert (upkeep := choice.get_upkeep_model()) is None or upkeep.built_in


def test_the_environment_wins_over_the_saved_choice(monkeypatch, django_assert_num_queries):
    ModelChoice(story_model="openai:llama3:8b").save()
    with django_assert_num_queries(1):
        assert choice.describe_story_model().label == "llama3:8b"

    monkeypatch.setenv("HEARSAY_MODEL", "anthropic:claude-opus-5-6")

    assert choice.get_story_model().name == "anthropic:claude-opus-5-6"


@pytest.mark.parametrize(
    ("story", "upkeep", "expected"),
    [
        ("anthropic:claude-sonnet-5-6", "", "anthropic:claude-haiku-5-5"),
        ("anthropic:claude-haiku-4-5", "", "anthropic:claude-haiku-4-5"),
        ("openai:llama", "", "openai:llama"),
        ("openai:llama", "openai:tiny", "openai:tiny"),
        ("openai:llama", "none", None),
        ("local:example/Tiny-360M", "", None),
        ("local:example/Big-7B", "", "local:example/Big-7B"),
    ],
)
def test_upkeep_follows_the_story_model_unless_told(monkeypatch, story, upkeep, expected):
    monkeypatch.setenv("HEARSAY_MODEL", story)
    monkeypatch.setenv("HEARSAY_UPKEEP_MODEL", upkeep)

    assert getattr(choice.get_upkeep_model(), "name", None) == expected


@pytest.mark.parametrize(
    "overrides",
    [
        {"HEARSAY_MODEL": "sk-secret"},
        {"HEARSAY_MODEL": "openai:"},
        {"OPENAI_BASE_URL": "secret"},
        {"OPENAI_BASE_URL": "http://[secret"},
        {"OPENAI_API_KEY": "secret\nkey"},
    ],
)
def test_a_bad_setting_fails_each_call_and_shows_on_pages(connect, overrides):
    with pytest.raises(ModelError) as caught:
        complete(connect("openai", **overrides), ask())

    assert caught.value.failure is Failure.MISCONFIGURED
    assert choice.describe_story_model().notice == str(caught.value)
    assert "secret" not in str(caught.value)
