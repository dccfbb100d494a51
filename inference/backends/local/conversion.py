"""Turn safetensors weights into a quantized GGUF file, for the models whose layout is known."""

import hashlib
import json
from collections.abc import Callable
from contextlib import closing
from math import prod
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from filelock import FileLock
from gguf import GGMLQuantizationType as Precision
from gguf.utility import LocalTensor, SafetensorsLocal
from huggingface_hub import cached_assets_path

ARCHITECTURE = gguf.MODEL_ARCH.LLAMA
# Rounding a model this small to four bits ruins it, and it is quick enough at eight.
FOUR_BITS_FROM_BYTES = 2_000_000_000
ROWS_AT_ONCE = 1_024

_SMOLLM_SPLITTING = ["Digits", "ByteLevel"]


def can_convert(folder: Path) -> bool:
    """Say whether it is a plain Llama with SmolLM's tokenizer, as the fallback model is."""
    config = _read_json(folder / "config.json")
    splitting = _read_json(folder / "tokenizer.json").get("pre_tokenizer") or {}
    return (
        config.get("model_type") == "llama"
        and "rope_theta" in config
        and not any(map(config.get, ("rope_scaling", "quantization_config", "attention_bias")))
        and [step["type"] for step in splitting.get("pretokenizers", ())] == _SMOLLM_SPLITTING
    )


def convert(folder: Path, report: Callable[[float], None]) -> Path:
    """Return the model's GGUF file. If that must be written first, report the fraction done."""
    files = sorted(folder.glob("*.safetensors"))
    stamps = [(file.resolve(), file.stat().st_size, file.stat().st_mtime) for file in files]
    name = hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
    target = cached_assets_path("hearsay", "converted", "gguf") / f"{name}.gguf"
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            unfinished = target.with_suffix(".unfinished")
            _write(folder, files, unfinished, report)
            unfinished.rename(target)
    return target


def _write(folder: Path, files: list[Path], target: Path, report: Callable[[float], None]) -> None:
    config = _read_json(folder / "config.json")
    names = gguf.get_tensor_name_map(ARCHITECTURE, config["num_hidden_layers"])
    tensors = {
        gguf_name: tensor
        for file in files
        for name, tensor in SafetensorsLocal(file).tensors.items()
        if (gguf_name := names.get_name(name, try_suffixes=(".weight",)))
    }
    total_bytes = sum(tensor.data_range.size for tensor in tensors.values())
    precisions = {name: _choose_precision(name, total_bytes) for name in tensors}
    rotated = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}

    with closing(gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])) as writer:
        _describe_network(writer, config)
        _describe_tokenizer(writer, folder, config["vocab_size"])
        for name, tensor in tensors.items():
            shape = gguf.quant_shape_to_byte_shape(tensor.shape, precisions[name])
            writer.add_tensor_info(name, shape, np.dtype("u1"), prod(shape), precisions[name])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done_bytes = 0
        for name, tensor in tensors.items():
            values = _quantize(tensor, precisions[name])
            heads = rotated.get(name.split(".")[-2])
            writer.write_tensor_data(_interleave(values, heads) if heads else values)
            done_bytes += tensor.data_range.size
            report(done_bytes / total_bytes)


def _choose_precision(name: str, model_bytes: int) -> Precision:
    if name.endswith("norm.weight"):
        return Precision.F32
    is_bulk = name.startswith("blk.") and model_bytes >= FOUR_BITS_FROM_BYTES
    return Precision.Q4_0 if is_bulk else Precision.Q8_0


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    kinds = gguf.TokenType
    tokens = {number: (f"[PAD{number}]", kinds.UNUSED) for number in range(size)}
    tokens |= {number: (text, kinds.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = kinds.CONTROL if added["special"] else kinds.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([text for text, _ in tokens.values()])
    writer.add_token_types([kind for _, kind in tokens.values()])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _quantize(tensor: LocalTensor, precision: Precision) -> np.ndarray:
    """Go a few rows at a time, since a whole tensor in 32 bits can take hundreds of megabytes."""
    rows = tensor.mmap_bytes().reshape(*tensor.shape[:-1], -1)
    pieces = np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1) if tensor.shape[1:] else [rows]
    stored = Precision[tensor.dtype]
    return np.concatenate([gguf.quantize(gguf.dequantize(p, stored), precision) for p in pieces])


def _interleave(rows: np.ndarray, heads: int) -> np.ndarray:
    """Hugging Face keeps the two halves of each rotated pair apart, and llama.cpp side by side."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())
