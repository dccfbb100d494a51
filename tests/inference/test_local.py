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
from inference.backends.local.conversion import can_convert, convert
from inference.backends.local.loader import Loader
from inference.backends.local.weights import download_weights, find_weights
from inference.calls import collect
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


def tell(days):
    return " ".join(f"On day {day} the lamp was lit." for day in range(days))


async def skip_to(events, wanted):
    async for event in events:
        if wanted(event):
            return event
    pytest.fail("The stream ended first.")


async def test_a_missing_engine_is_explained(build, monkeypatch):
    monkeypatch.setattr(loader_module, "find_spec", lambda name: None)

    assert "xllamacpp" in str(await fail(build(TINY)[0]))


async def test_a_folder_without_a_model_is_explained(build, tmp_path):
    assert (await fail(build(str(tmp_path))[0])).failure is Failure.MISCONFIGURED


async def test_a_file_that_is_no_model_is_explained(build, tmp_path):
    (file := tmp_path / "tale.gguf").write_text("<html>Not found</html>")

    assert "tale could not be loaded" in str(await fail(build(str(file))[0]))


async def test_with_no_network_and_nothing_on_disk_both_models_are_tried(
    build, offline, empty_cache
):
    model, _ = build(MISSING, TINY)
    assert model.small

    assert f"{TINY} could not be downloaded" in str(await fail(model))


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
async def test_stopping_a_long_reading_shows_its_progress_and_keeps_the_model(tiny, backend):
    async with aclosing(tiny.stream(ask(tell(150)))) as events:
        waiting = await skip_to(events, lambda event: getattr(event, "fraction", None))
    assert "is reading" in waiting.message
    assert waiting.fraction < 1

    # What it had read is still there, so it was not killed and loaded again.
    assert (await collect(tiny, ask(tell(6), max_tokens=3))).usage.cached_tokens > 40


@pytest.mark.downloads
async def test_prompts_read_ahead_are_all_kept(tiny, backend):
    requests = [ask(tell(20), system=f"{name} speaks.", max_tokens=3) for name in ("Ana", "Bo")]

    backend.read_ahead(requests)
    assert backend.progress
    while backend.progress:  # noqa: ASYNC110 (nothing announces it)
        await asyncio.sleep(0.05)

    for request in requests:
        usage = (await collect(tiny, request)).usage
        assert usage.cached_tokens >= usage.input_tokens - 2 > 150


@pytest.mark.downloads
async def test_the_window_grows_for_a_reply_that_needs_it(tiny):
    question = "What is the capital of France? Answer in one sentence."

    finished = await collect(tiny, ask(question, system="", max_tokens=3_000, temperature=0))

    assert "Paris" in finished.text
    assert tiny.window_tokens == 8_192


@pytest.mark.downloads
async def test_the_window_grows_before_a_prompt_is_read_ahead(weights):
    backend, request = LocalBackend(Loader(str(weights))), ask(tell(20), max_tokens=2_500)
    backend.read_ahead([request])
    while backend.progress:  # noqa: ASYNC110 (nothing announces it)
        await asyncio.sleep(0.05)

    # The reply stops at once, but the window must still have room for all of it.
    [*_, ended] = [event async for event in backend.generate(replace(request, schema=SCHEMA))]
    backend.engine.unload()

    assert ended.usage.cached_tokens > 150


@pytest.mark.downloads
async def test_a_gguf_file_plays(weights, build):
    model, _ = build(str(convert(weights, lambda fraction: None)))

    assert (await collect(model, ask(max_tokens=3, samplers={"top_k": 1}))).text


@pytest.mark.downloads
async def test_safetensors_that_cannot_be_converted_still_play(weights, build, tmp_path):
    pytest.importorskip("mistralrs")
    shutil.copytree(weights, tmp_path, dirs_exist_ok=True)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(
        json.dumps(config | {"model_type": "mistral", "architectures": ["MistralForCausalLM"]})
    )
    assert not can_convert(tmp_path)
    model, _ = build(str(tmp_path))

    question = ask("What is the capital of France?", system="", max_tokens=12, temperature=0)

    assert "Paris" in (await collect(model, question)).text


@pytest.mark.downloads
async def test_a_fallback_on_disk_plays_offline_and_says_so(weights, build, offline):
    model, loader = build(MISSING, TINY)
    assert model.small
    assert "Missing-7B could not be downloaded" in loader.notice

    assert (await collect(model, ask(max_tokens=3))).model == f"local:{TINY}"


@pytest.mark.downloads
async def test_with_no_network_an_older_default_on_disk_plays(weights, build, offline, monkeypatch):
    monkeypatch.setattr(loader_module, "OLDER_MODELS", ("example/Absent-1B", TINY))
    model, _ = build(MISSING, "example/Missing-2B")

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
