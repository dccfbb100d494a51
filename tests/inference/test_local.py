"""The built-in model. Tests marked `downloads` run a real one."""

import asyncio
import json
import shutil
from contextlib import aclosing
from dataclasses import replace

import pytest
from huggingface_hub import constants

from inference.backends.local import loader as loader_module
from inference.backends.local.backend import LocalBackend
from inference.backends.local.loader import Loader
from inference.backends.local.weights import download_weights, find_weights
from inference.complete import collect
from inference.guard import GuardedModel
from inference.interface import Chunk, Failure, Reset, Waiting
from tests.inference.calls import SCHEMA, ask, fail, listen, show

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
MISSING = "example/Missing-7B"
RAMBLE = ask("Write a long story about a lighthouse.", max_tokens=2000, temperature=0)


@pytest.fixture(scope="module")
def weights():
    folder = find_weights(TINY) or download_weights(TINY, lambda done, total: None)
    return folder or pytest.skip("Hugging Face can't be reached.")


@pytest.fixture(scope="module")
def backend(weights):
    backend = LocalBackend(Loader(str(weights)))
    yield backend
    backend.engine.unload()


@pytest.fixture
def tiny(backend):
    return GuardedModel(backend)


@pytest.fixture
def build():
    backends = []

    def build(*sources):
        backends.append(LocalBackend(Loader(*sources)))
        return GuardedModel(backends[-1]), backends[-1].loader

    yield build
    for backend in backends:
        backend.engine.unload()


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    yield
    shutil.rmtree(tmp_path)


async def skip_to(events, wanted):
    async for event in events:
        if wanted(event):
            return event
    pytest.fail("The stream ended first.")


async def test_a_missing_mistralrs_is_explained(build, monkeypatch):
    monkeypatch.setattr(loader_module, "find_spec", lambda name: None)

    assert "mistralrs" in str(await fail(build(TINY)[0]))


async def test_a_folder_without_a_model_is_explained(build, tmp_path):
    assert (await fail(build(str(tmp_path))[0])).failure is Failure.MISCONFIGURED


async def test_with_no_network_and_nothing_on_disk_both_models_are_tried(
    build, offline, empty_cache
):
    model, _ = build(MISSING, TINY)
    assert model.small

    assert f"{TINY} could not be downloaded" in str(await fail(model))


def test_half_a_download_is_not_a_model(tmp_path):
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "1.safetensors"):
        (tmp_path / name).touch()
    index = {"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    assert find_weights(str(tmp_path)) is None

    (tmp_path / "2.safetensors").touch()

    assert find_weights(str(tmp_path)) == tmp_path


@pytest.mark.downloads
async def test_it_streams_and_counts_its_tokens(tiny):
    assert tiny.small

    events = await listen(tiny, ask("Describe a lighthouse.", max_tokens=5, temperature=0))

    assert show(events) == events[-1].text
    assert events[-1].cut_off
    assert events[-1].usage.output_tokens == 5


@pytest.mark.downloads
async def test_it_obeys_a_schema(tiny):
    finished = await collect(tiny, ask("How does she feel?", schema=SCHEMA))

    assert json.loads(finished.text)["mood"] in {"calm", "angry"}


@pytest.mark.downloads
async def test_an_overlong_prompt_is_explained(tiny):
    assert (await fail(tiny, ask("word " * 9000))).failure is Failure.CONTEXT_OVERFLOW


@pytest.mark.downloads
async def test_upkeep_gives_way_to_play_and_starts_again(tiny):
    async with aclosing(tiny.stream(replace(RAMBLE, background=True))) as upkeep:
        first = await skip_to(upkeep, lambda event: isinstance(event, Chunk))

        assert (await collect(tiny, ask(max_tokens=3))).text

        await skip_to(upkeep, lambda event: isinstance(event, Reset))
        assert await skip_to(upkeep, lambda event: isinstance(event, Chunk)) == first


@pytest.mark.downloads
async def test_giving_up_on_a_long_prompt_ends_the_work_and_spoils_nothing(tiny, backend):
    await collect(tiny, ask(max_tokens=3))
    reader = backend.engine._process

    assert (await fail(tiny, ask("word " * 7000, timeout_seconds=0.3))).failure is Failure.TIMEOUT

    assert (await collect(tiny, ask(max_tokens=3))).text
    assert not reader.is_alive


@pytest.mark.downloads
async def test_a_fallback_on_disk_plays_offline_and_says_so(weights, build, offline):
    model, loader = build(MISSING, TINY)
    assert model.small
    assert "Missing-7B could not be downloaded" in loader.notice

    assert (await collect(model, ask(max_tokens=3))).model == f"local:{TINY}"


@pytest.mark.downloads
async def test_a_download_shows_progress_and_outlasts_its_action(weights, empty_cache, build):
    model, loader = build(TINY)

    async with aclosing(model.stream(ask())) as events:
        waiting = await skip_to(events, lambda event: isinstance(event, Waiting))
    assert waiting.message.startswith("Downloading SmolLM2")

    while loader.status:  # noqa: ASYNC110 (nothing announces it)
        await asyncio.sleep(0.05)
    assert find_weights(TINY).is_relative_to(constants.HF_HUB_CACHE)
