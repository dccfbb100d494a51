"""A scriptable model on loopback that speaks Anthropic's and OpenAI's streaming protocols.

with ModelServer() as server:
    os.environ.update(server.environment("openai"))
    server.queue("The door opens.", Fault(429), Reply("Slowly now.", delay_seconds=0.1))
    ...
    assert "door" in server.requests[0].prompt
"""

import json
import re
import select
import threading
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

POLL_SECONDS = 0.01
OPENAI_FINISH_REASONS = {"done": "stop", "length": "length", "refusal": "content_filter"}
CLAUDE_STOP_REASONS = {"done": "end_turn", "length": "max_tokens", "refusal": "refusal"}


@dataclass
class Reply:
    # A string streams word by word, and a list chunk by chunk. Stop strings are ignored.
    text: str | list[str] = ""
    # done, length, refusal; or, with no proper end: cut (cleanly), drop (the socket), error.
    ending: str = "done"
    # The server's own word for a proper end, in place of the protocol's.
    finish_reason: str = ""
    # What the ending `error` says.
    error: str = "Overloaded"
    # Sent in the protocol's own reasoning field.
    reasoning: str = ""
    # Before each chunk.
    delay_seconds: float = 0
    # After the text, the stream stays open until this is set or the client hangs up.
    hold: threading.Event | None = None
    reports_usage: bool = True
    input_tokens: int | None = None
    cached_tokens: int = 0

    @property
    def chunks(self):
        return re.findall(r"\s*\S+|\s+", self.text) if isinstance(self.text, str) else self.text


@dataclass
class Events:
    """A stream of any JSON values, which needn't follow a protocol or ever end."""

    values: Iterable
    ending = "done"


@dataclass
class Fault:
    status: int
    message: str = "Something went wrong."
    headers: dict = field(default_factory=dict)
    # The whole JSON body, in place of one made from the message.
    body: object = None


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    client_port: int
    # Both by `time.perf_counter`.
    started_at: float = field(default_factory=time.perf_counter)
    ended_at: float | None = None
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def key(self):
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        return self.headers.get("x-api-key", bearer)

    @property
    def system(self):
        return _flatten(self.body.get("system", "")) + self._join(lambda role: role == "system")

    @property
    def prompt(self):
        """Everything but the system prompt."""
        return self._join(lambda role: role != "system")

    def _join(self, wanted):
        messages = self.body["messages"]
        return "\n\n".join(_flatten(each["content"]) for each in messages if wanted(each["role"]))


class ModelServer:
    """Answers from its queue, then with `default`.

    An answer is a string, a `Reply`, `Events`, a `Fault`, or a function from `Received` to one.
    A GET is answered from `pages`, by its path: with JSON, a `Fault`, or a function to either.
    """

    def __init__(self, default="The story goes on."):
        self.default = default
        self.requests = []
        self.pages = {}
        # The path and headers of each GET.
        self.lookups = []
        self._answers = deque()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[POLL_SECONDS], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.stopping = True
        self._http.shutdown()
        self._http.server_close()

    def queue(self, *answers):
        self._answers.extend(answers)

    def environment(self, service="openai"):
        """The variables that point Hearsay at this server."""
        return {
            "HEARSAY_MODEL": f"{service}:scripted",
            f"{service.upper()}_BASE_URL": f"{self.url}/v1" if service == "openai" else self.url,
            f"{service.upper()}_API_KEY": "loopback-key",
        }

    def answer(self, received):
        self.requests.append(received)
        try:
            answer = self._answers.popleft()
        except IndexError:
            answer = self.default
        answer = answer(received) if callable(answer) else answer
        return Reply(answer) if isinstance(answer, str) else answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    stopping = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def do_GET(self):
        script = self.server.script
        script.lookups.append((self.path, self.headers))
        page = script.pages.get(self.path.partition("?")[0], Fault(404))
        page = page() if callable(page) else page
        self._send_fault(page if isinstance(page, Fault) else Fault(200, body=page))

    def do_POST(self):
        length = int(self.headers["content-length"])
        if len(content := self.rfile.read(length)) < length:
            raise ConnectionAbortedError
        body = json.loads(content)
        headers = {name.lower(): value for name, value in self.headers.items()}
        received = Received(self.path, headers, body, self.client_address[1])
        speak = {"/v1/messages": self._speak_claude, "/v1/chat/completions": self._speak_openai}
        answer = self.server.script.answer(received) if self.path in speak else Fault(404)
        try:
            if isinstance(answer, Fault):
                self._send_fault(answer)
            elif isinstance(answer, Events):
                self._send_stream(map(self._encode_any, answer.values), answer)
            else:
                self._send_stream(speak[self.path](answer, received), answer)
        except ConnectionError:
            received.hung_up.set()
            raise
        finally:
            received.ended_at = time.perf_counter()

    def _send_fault(self, fault):
        payload = json.dumps(fault.body or _describe_error(fault.message)).encode()
        headers = {"content-type": "application/json", "content-length": len(payload)}
        self._send_head(fault.status, headers | fault.headers)
        self.wfile.write(payload)

    def _send_stream(self, events, reply):
        self._send_head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in events:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
        if reply.ending == "drop":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _encode_any(self, value):
        if self.path != "/v1/messages":
            return _encode(value)
        kind = value.get("type") if isinstance(value, dict) else None
        return f"event: {kind or 'message_delta'}\n".encode() + _encode(value)

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _pace(self, reply):
        for chunk in reply.chunks:
            if reply.delay_seconds:
                self._pause(reply.delay_seconds)
            yield chunk
        while reply.hold and not reply.hold.is_set():
            self._pause(POLL_SECONDS)

    def _pause(self, seconds):
        # In the middle of a reply, a client has nothing to send but its goodbye.
        if select.select([self.connection], [], [], seconds)[0] or self.server.stopping:
            raise ConnectionAbortedError

    def _speak_openai(self, reply, received):
        def encode(choices, **extra):
            head = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
            return _encode(head | {"choices": choices} | extra)

        def encode_delta(finish_reason=None, **delta):
            return encode([{"index": 0, "delta": delta, "finish_reason": finish_reason}])

        yield encode_delta(role="assistant")
        if reply.reasoning:
            yield encode_delta(reasoning_content=reply.reasoning)
        for chunk in self._pace(reply):
            yield encode_delta(content=chunk)
        if reply.ending == "error":
            yield _encode(_describe_error(reply.error))
        if reply.ending not in OPENAI_FINISH_REASONS:
            return
        yield encode_delta(reply.finish_reason or OPENAI_FINISH_REASONS[reply.ending])
        if reply.reports_usage:
            usage = {
                "prompt_tokens": _count_input(reply, received),
                "completion_tokens": len(reply.chunks),
                "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
            }
            yield encode([], usage=usage)
        yield b"data: [DONE]\n\n"

    def _speak_claude(self, reply, received):
        def encode(kind, **fields):
            return f"event: {kind}\n".encode() + _encode({"type": kind} | fields)

        def encode_block(index, kind, pieces):
            yield encode("content_block_start", index=index, content_block={"type": kind, kind: ""})
            for piece in pieces:
                delta = {"type": f"{kind}_delta", kind: piece}
                yield encode("content_block_delta", index=index, delta=delta)
            yield encode("content_block_stop", index=index)

        read = {
            "input_tokens": _count_input(reply, received) - reply.cached_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "output_tokens": 0,
        }
        message = {"id": "1", "type": "message", "role": "assistant", "content": []}
        yield encode(
            "message_start", message=message | {"usage": read if reply.reports_usage else None}
        )
        if reply.reasoning:
            yield from encode_block(0, "thinking", [reply.reasoning])
        yield from encode_block(1 if reply.reasoning else 0, "text", self._pace(reply))
        if reply.ending == "error":
            yield encode("error", **_describe_error(reply.error))
        if reply.ending not in CLAUDE_STOP_REASONS:
            return
        yield encode(
            "message_delta",
            delta={"stop_reason": reply.finish_reason or CLAUDE_STOP_REASONS[reply.ending]},
            usage={"output_tokens": len(reply.chunks)} if reply.reports_usage else None,
        )
        yield encode("message_stop")


def _encode(data):
    return f"data: {json.dumps(data)}\n\n".encode()


def _describe_error(message):
    return {"type": "error", "error": {"type": "api_error", "message": message}}


def _count_input(reply, received):
    return reply.input_tokens or len(received.system + received.prompt) // 4 + 1


def _flatten(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)
