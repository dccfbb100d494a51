"""A sentence-embedding network, run on the processor by ONNX Runtime."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from inference.embedding.embedder import Vector
from inference.embedding.files import POOLING, TOKENIZER, find_network
from inference.lazy_imports import IMPORT_LOCK

MAX_TOKENS = 512


def start_session(network: str | bytes) -> Any:
    """Load a network from its path or its bytes."""
    # Slow to import, and missing on some platforms.
    with IMPORT_LOCK:
        import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # It runs on the caller's thread. A pool would spin between calls and take a core from play.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])


class OnnxEncoder:
    """May serve many threads at once."""

    def __init__(self, folder: Path) -> None:
        with IMPORT_LOCK:
            from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

        self._session = start_session(str(find_network(folder)))
        self._input_names = [each.name for each in self._session.get_inputs()]
        pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
        self._uses_first_token = pooling.get("pooling_mode_cls_token", False)

    def __call__(self, text: str) -> Vector:
        # One text at a time: in a quantized network, those in a batch change each other's vectors.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        if states.ndim == 1:
            return states
        return states[0] if self._uses_first_token else states.mean(axis=0)
