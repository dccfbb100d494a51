"""A BERT embedder that is published as safetensors, quantized and run by ONNX Runtime.

Its table of 250,000 words is most of its size, so that stays on disk and is read a row at a time.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.embedding.embedder import Vector
from inference.embedding.files import CONFIG, SENTENCEPIECE, WEIGHTS
from inference.embedding.onnx import start_session
from inference.lazy_imports import IMPORT_LOCK

# The multilingual MiniLM was trained on no longer texts.
MAX_TOKENS = 128
# XLM-RoBERTa's ids. Every other is SentencePiece's plus one.
START, END, UNKNOWN = 0, 2, 3
# Seven bits, because products of eight overflow on processors that have only AVX2.
LARGEST_WEIGHT = 63
FLOAT = np.dtype("<f4")
CONTRIB = "com.microsoft"


class BertEncoder:
    """May serve many threads at once."""

    def __init__(self, folder: Path) -> None:
        with IMPORT_LOCK:
            from gguf.utility import SafetensorsLocal
            from sentencepiece import SentencePieceProcessor

        self._pieces = SentencePieceProcessor(model_proto=(folder / SENTENCEPIECE).read_bytes())
        tensors = SafetensorsLocal(folder / WEIGHTS).tensors
        self._words = tensors["embeddings.word_embeddings.weight"]
        positions = _read(tensors["embeddings.position_embeddings.weight"])[:MAX_TOKENS]
        self._positions = positions + _read(tensors["embeddings.token_type_embeddings.weight"])[0]
        config = json.loads((folder / CONFIG).read_bytes())
        self._session = start_session(_Network(tensors, config).serialize())

    def __call__(self, text: str) -> Vector:
        return self.read_layers(text)[-1]

    def read_layers(self, text: str) -> NDArray[np.float32]:
        """Return the text's mean vector after each layer. The earlier ones keep its grammar."""
        pieces = self._pieces.encode(text)[: MAX_TOKENS - 2]
        ids = [START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END]
        inputs = {"words": self._read_words(ids), "positions": self._positions[None, : len(ids)]}
        return np.concatenate(self._session.run(None, inputs)).mean(axis=1)

    def _read_words(self, ids: list[int]) -> NDArray[np.float32]:
        rows = np.empty((1, len(ids), self._words.shape[1]), FLOAT)
        with self._words.data_range.filename.open("rb", buffering=0) as file:
            for row, word_id in zip(rows[0], ids, strict=True):
                file.seek(self._words.data_range.offset + word_id * row.nbytes)
                file.readinto(row)
        return rows


class _Network:
    """BERT's layers as an ONNX graph, from the word and position vectors on."""

    def __init__(self, tensors: dict[str, Any], config: dict[str, Any]) -> None:
        with IMPORT_LOCK:
            from onnx import helper, numpy_helper

        self._helper, self._to_tensor = helper, numpy_helper.from_array
        self._tensors, self._config = tensors, config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        states = self._normalize("words", "positions", "embeddings")
        self._outputs = []
        for number in range(config["num_hidden_layers"]):
            states = self._add_layer(states, f"encoder.layer.{number}")
            self._outputs.append(states)

    def serialize(self) -> bytes:
        helper, shape = self._helper, [1, "tokens", self._config["hidden_size"]]
        words, positions, *outputs = (
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(FLOAT), shape)
            for name in ("words", "positions", *self._outputs)
        )
        graph = helper.make_graph(self._nodes, "bert", [words, positions], outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()

    def _add_layer(self, states: str, layer: str) -> str:
        roles = [
            self._multiply(states, f"{layer}.attention.self.{role}")
            for role in ("query", "key", "value")
        ]
        heads = self._config["num_attention_heads"]
        attended = self._add("MultiHeadAttention", roles, num_heads=heads)
        attended = self._multiply(attended, f"{layer}.attention.output.dense")
        states = self._normalize(attended, states, f"{layer}.attention.output")
        widened = self._add("Gelu", [self._multiply(states, f"{layer}.intermediate.dense")])
        narrowed = self._multiply(widened, f"{layer}.output.dense")
        return self._normalize(narrowed, states, f"{layer}.output")

    def _multiply(self, states: str, name: str) -> str:
        weights = _read(self._tensors[f"{name}.weight"]).T
        scales = np.abs(weights).max(axis=0) / LARGEST_WEIGHT
        quantized = np.round(weights / scales).astype(np.int8)
        inputs = [states, self._keep(quantized), self._keep(scales), "", self._load(f"{name}.bias")]
        return self._add("DynamicQuantizeMatMul", inputs)

    def _normalize(self, first: str, second: str, name: str) -> str:
        learned = [self._load(f"{name}.LayerNorm.{part}") for part in ("weight", "bias")]
        epsilon = self._config["layer_norm_eps"]
        return self._add("SkipLayerNormalization", [first, second, *learned], epsilon=epsilon)

    def _add(self, operator: str, inputs: list[str], **options: Any) -> str:
        name = f"node {len(self._nodes)}"
        self._nodes.append(
            self._helper.make_node(operator, inputs, [name], domain=CONTRIB, **options)
        )
        return name

    def _load(self, name: str) -> str:
        return self._keep(_read(self._tensors[name]))

    def _keep(self, values: NDArray) -> str:
        name = f"constant {len(self._constants)}"
        self._constants.append(self._to_tensor(values, name))
        return name


def _read(tensor: Any) -> NDArray[np.float32]:
    place = tensor.data_range
    values = np.fromfile(place.filename, FLOAT, place.size // FLOAT.itemsize, offset=place.offset)
    return values.reshape(tensor.shape)
