"""An OpenAI-compatible server on loopback, which says what a test tells it to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Http:
    """A response as it goes on the wire."""

    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "No."}})
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


def completion(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    body = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "test",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }
    return Http(200, body)


REFUSAL = completion(None, refusal="I cannot help with that.")
CUT_OFF = completion('{"explanation": "The cli', finish_reason="length")
NOT_JSON = completion("Certainly! Here it is.")


class ModelServer:
    """Gives its `replies` in turn, and the last from then on. Use it in a `with`.

    A reply is a dictionary (the model's JSON), an `Http`, or a function from the request to either.
    """

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []
        self.keys = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        self.base_url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def toml(self, more="", name="test"):
        return f'[model]\nname = "{name}"\nbase_url = "{self.base_url}"\n{more}\n'

    @property
    def documents(self):
        return [document_of(request) for request in self.requests]

    def _respond(self, request, key):
        with self._lock:
            self.requests.append(request)
            self.keys.append(key)
            reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Http) else completion(json.dumps(reply))


def document_of(request):
    return json.loads(request["messages"][-1]["content"])["document"]


def task_of(request):
    return request["response_format"]["json_schema"]["name"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        known = self.path == "/v1/chat/completions"
        reply = self.server.respond(request, self.headers["Authorization"]) if known else Http(404)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        try:
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # the client timed out

    def log_message(self, *_):
        pass
