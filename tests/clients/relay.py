"""A bad network in front of a real server."""

import threading
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LossyRelay(ThreadingHTTPServer):
    """Passes on every request, but loses the answer to each new write.

    It cuts a reply's stream after its first chunk, and a feed after every event.
    """

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target_port = server_port
        self.url = f"http://127.0.0.1:{self.server_port}"
        # When each write's first answer was lost, by its path and body.
        self.lost_at = {}
        # The seconds from a loss to the same request again.
        self.pauses = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def relay(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        key, lost_at = (self.path, body), self.server.lost_at
        if key in lost_at:
            self.server.pauses.append(time.monotonic() - lost_at[key])
        is_lost = self.command != "GET" and key not in lost_at
        target = HTTPConnection("127.0.0.1", self.server.target_port)
        with closing(target), suppress(ConnectionError):
            target.request(self.command, self.path, body, dict(self.headers))
            answer = target.getresponse()
            kind = answer.headers["content-type"]
            is_stream = kind == "text/event-stream"
            if is_stream and (is_lost or self.command == "GET"):
                content = _read_first_event(answer)
            else:
                content = answer.read()
            if is_lost:
                lost_at[key] = time.monotonic()
            if is_stream or not is_lost:
                self.send_response(answer.status)
                self.send_header("content-type", kind)
                self.end_headers()
                self.wfile.write(content)

    do_GET = do_POST = do_PUT = relay  # noqa: N815


def _read_first_event(answer):
    content = b""
    while line := answer.readline():
        content += line
        if line.startswith(b"data:"):
            break
    return content + b"\n"
