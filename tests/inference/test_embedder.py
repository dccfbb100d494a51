import huggingface_hub
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from inference.embedding import choice, files
from inference.embedding.loader import Loader
from inference.models import ModelChoice

PAGE = "/settings/model/"
PATIENCE_SECONDS = 300


def test_the_page_chooses_the_embedder_unless_the_environment_does(admin_client, monkeypatch):
    def submit(embedder):
        return admin_client.post(PAGE, {"service": "local", "embedder": embedder}, follow=True).text

    monkeypatch.delenv("HEARSAY_EMBEDDER")
    assert "keywords alone" in submit("None")
    submit("local:/nowhere")
    assert choice.get_loader().source == "/nowhere"

    monkeypatch.setenv("HEARSAY_EMBEDDER", "none")
    assert "Set by HEARSAY_EMBEDDER" in submit("other/model")
    assert ModelChoice.load().embedder == "local:/nowhere"
    assert choice.get_loader() is None


@pytest.mark.parametrize("names", [[], ["tokenizer.json", "model.onnx"]])
def test_a_missing_or_damaged_embedder_says_so_and_rests(tmp_path, names):
    for name in names:
        (tmp_path / name).write_text("rubbish")
    loader = Loader(str(tmp_path))

    assert loader.wait(PATIENCE_SECONDS) is None

    assert f"{tmp_path} could not be loaded" in loader.problem
    loader.start()
    assert loader.has_given_up
    assert not loader.is_loading


def test_other_weights_in_the_same_folder_make_other_vectors(tmp_path):
    (tmp_path / "tokenizer.json").touch()
    (tmp_path / "model.onnx").write_text("small")
    first_key = Loader(str(tmp_path)).find_key()

    (tmp_path / "model.onnx").write_text("larger")

    assert Loader(str(tmp_path)).find_key() != first_key


def test_a_download_passes_over_files_that_a_mirror_lacks(monkeypatch):
    fetched = []

    def serve(hub_id, name):
        if name not in ("tokenizer.json", "onnx/model.onnx", "model.onnx"):
            raise LocalEntryNotFoundError(name)
        fetched.append(name)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", serve)

    files.download("some/embedder")

    assert fetched == ["tokenizer.json", "onnx/model.onnx"]


@pytest.mark.downloads
def test_the_default_embedder_knows_meaning_and_then_loads_from_disk(monkeypatch):
    embedder = Loader(choice.DEFAULT_EMBEDDER).wait(PATIENCE_SECONDS)
    line, near, far = map(
        embedder.embed, ["The ship sails at dawn.", "I get seasick.", "My tooth aches."]
    )

    assert line @ near > line @ far + 0.1
    assert embedder.embed("字" * 600).shape == line.shape
    assert not embedder.can_read("钥匙在哪里？")

    monkeypatch.delattr(files, "download")
    assert Loader(choice.DEFAULT_EMBEDDER).wait(PATIENCE_SECONDS).key == embedder.key


@pytest.mark.downloads
def test_the_multilingual_embedder_finds_translations_alike():
    embedder = Loader(files.MULTILINGUAL_EMBEDDER).wait(PATIENCE_SECONDS)
    line, far = map(embedder.embed, ["The ship sails at dawn.", "My tooth aches."])

    for translation in (
        "Корабль отплывает на рассвете.",
        "船在黎明起航。",
        "تبحر السفينة عند الفجر.",
    ):
        assert embedder.can_read(translation)
        assert line @ embedder.embed(translation) > 0.7 > 0.3 > far @ embedder.embed(translation)
    assert embedder.embed("字" * 600).shape == line.shape
