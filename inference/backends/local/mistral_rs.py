"""Run safetensors that can't be converted to GGUF on mistral.rs, in the child process."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mistralrs import ChatCompletionRequest, ModelDType, Runner, Which

from inference.backends.local.process import Message

# Each holds a whole prompt's attention state, which runs to hundreds of megabytes.
CACHED_PROMPTS = 4


class MistralRs:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.window_tokens: int | None = config.get("max_position_embeddings")
        # F16 is many times quicker than BF16 on a CPU, but Gemma's activations overflow it.
        dtype = ModelDType.BF16 if "gemma" in config.get("model_type", "") else ModelDType.F16
        self._runner = Runner(
            Which.Plain(model_id=str(folder), dtype=dtype),  # type: ignore[arg-type]
            prefix_cache_n=CACHED_PROMPTS,
            token_source="none",
        )

    def generate(self, fields: dict[str, Any], send: Callable[[Message], bool]) -> None:
        """Send messages up to `ended` or `failed`. Stop early if `send` returns True."""
        if not fields["max_tokens"]:
            # Its reading can't be interrupted, so reading ahead would hold up play.
            send({"type": "ended", "cut_off": False})
            return
        if schema := fields.pop("schema", None):
            fields |= {"grammar_type": "json_schema", "grammar": json.dumps(schema)}
        request = ChatCompletionRequest(
            model="default", stream=True, enable_thinking=False, **fields
        )
        try:
            # Letting go of the stream is what stops the engine.
            for chunk in self._runner.send_chat_completion_request(request):  # type: ignore[union-attr]
                choice = chunk.choices[0]
                if send({"type": "chunk", "text": choice.delta.content or ""}):
                    return
                if choice.finish_reason:
                    send(_describe_end(chunk.usage, cut_off=choice.finish_reason == "length"))
                    return
        except (ValueError, RuntimeError) as error:
            is_overflow = "sequence length" in str(error)
            send({"type": "failed", "detail": str(error), "is_overflow": is_overflow})


def _describe_end(usage: Any, *, cut_off: bool) -> Message:
    return {
        "type": "ended",
        "cut_off": cut_off,
        "input_tokens": usage.prompt_tokens if usage else 0,
        "output_tokens": usage.completion_tokens if usage else 0,
    }
