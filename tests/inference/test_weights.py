"""Finding the built-in model's files, in each way that people name them."""

import json

import huggingface_hub
import pytest
from huggingface_hub import constants

from inference.backends.local.weights import (
    choose_gguf,
    download_weights,
    find_weights,
    is_small,
    name_source,
)

REPOSITORY = [
    "README.md",
    "mmproj-Q8_0.gguf",
    "Tale-7B-imatrix.gguf",
    "Tale-7B-IQ4_XS.gguf",
    "Tale-7B-Q4_0.gguf",
    "Tale-7B-Q4_0_4_4.gguf",
    "Tale-7B-Q4_K_M.gguf",
    "Q8_0/Tale-7B-Q8_0-00001-of-00002.gguf",
    "Q8_0/Tale-7B-Q8_0-00002-of-00002.gguf",
]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A repository of GGUF files, whose downloads land in an empty cache. Returns its folder."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    snapshot = tmp_path / "models--example--Tale-7B-GGUF/snapshots" / ("a" * 40)
    look_up = huggingface_hub.snapshot_download

    def download(repository, *, allow_patterns, local_files_only=False, **options):
        if local_files_only:
            return look_up(repository, allow_patterns=allow_patterns, local_files_only=True)
        for file in (*(snapshot / name for name in allow_patterns), snapshot / "../../refs/main"):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(snapshot.name)
        return str(snapshot)

    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda repository: REPOSITORY)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return snapshot


@pytest.mark.parametrize(
    ("wanted", "files"),
    [
        ("", ["Tale-7B-Q4_K_M.gguf"]),
        ("q4_0", ["Tale-7B-Q4_0.gguf"]),
        ("Tale-7B-IQ4_XS.gguf", ["Tale-7B-IQ4_XS.gguf"]),
        ("Q8_0", REPOSITORY[-2:]),
        ("Q2_K", []),
    ],
)
def test_one_model_is_chosen_from_a_repository(wanted, files):
    assert choose_gguf(REPOSITORY, wanted) == files


def test_a_lone_file_is_chosen_whatever_it_is_called():
    assert choose_gguf(["mmproj.gguf", "tale.gguf"]) == ["tale.gguf"]


def test_only_the_wanted_file_is_downloaded_and_it_is_found_again(hub):
    source = "example/Tale-7B-GGUF:Q4_0"
    assert find_weights(source) is None

    file = download_weights(source, lambda done, total: None)

    assert list(hub.iterdir()) == [file] == [find_weights(source)]
    assert find_weights("example/Tale-7B-GGUF:Q8_0") is None
    assert name_source(source) == "Tale-7B"


def test_a_file_or_its_folder_may_be_named(tmp_path, monkeypatch):
    file = tmp_path / "models" / "tale.gguf"
    file.parent.mkdir()
    file.touch()
    monkeypatch.chdir(tmp_path)

    for source in (str(file), str(file.parent), "models/tale.gguf", "models"):
        assert find_weights(source) == file


def test_half_a_split_gguf_is_not_a_model(tmp_path):
    (first := tmp_path / "tale-00001-of-00002.gguf").touch()
    assert find_weights(str(tmp_path)) is None

    (tmp_path / "tale-00002-of-00002.gguf").touch()

    assert find_weights(str(tmp_path)) == first


def test_half_a_download_is_not_a_model(tmp_path):
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "1.safetensors"):
        (tmp_path / name).touch()
    index = {"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    assert find_weights(str(tmp_path)) is None

    (tmp_path / "2.safetensors").touch()

    assert find_weights(str(tmp_path)) == tmp_path


@pytest.mark.parametrize(
    ("source", "small"),
    [
        ("example/Tale-1.7B-GGUF:Q4_0", True),
        ("example/Tale-360M", True),
        ("example/Tale-30B-A3B-GGUF", False),
        ("example/Tale-4B-GGUF:Q4_K_M", False),
    ],
)
def test_a_models_size_is_read_from_its_name(source, small):
    assert is_small(source) is small
