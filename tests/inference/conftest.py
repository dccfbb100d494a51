import pytest

from inference import choice, guard
from inference.backends import context_window
from inference.choice import get_story_model
from inference.models import ModelChoice
from tests.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def connect(server, monkeypatch):
    """Point the environment at the loopback server, and return the story model."""

    def connect(service, **overrides):
        for name, value in (server.environment(service) | overrides).items():
            monkeypatch.setenv(name, value)
        return get_story_model(ModelChoice())

    monkeypatch.setattr(guard, "RETRY_DELAY_SECONDS", 0)
    monkeypatch.setattr(context_window, "FIRST_WAIT_SECONDS", 30)  # For a busy machine.
    return connect


@pytest.fixture(params=["anthropic", "openai"])
def model(request, connect):
    return connect(request.param)


@pytest.fixture(autouse=True)
def forget_servers():
    """A later server may get the same port, and must not inherit what was learned of this one."""
    yield
    choice.forget_servers()
