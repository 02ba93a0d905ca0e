"""A mock OpenAI-compatible server on 127.0.0.1. Tests get one from the fixture `chat_server`."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

MODEL = "mock-model"
KEY = "sk-made-up-for-tests"


@dataclass
class Choice:
    content: object
    finish_reason: str = "stop"


@dataclass
class Response:
    """A whole HTTP response. The client waits only a millisecond before it tries again."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


def error(status, message, **details):
    return Response(status, {"error": {"message": message, **details}})


@dataclass
class Call:
    """One choice of one request. `number` counts the choices of its prompt from 0, over all requests."""

    body: dict
    number: int

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


class MockServer(ThreadingHTTPServer):
    """`reply` turns a `Call` into a text, None, a `Choice` or a `Response`. `requests` has each body that came."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = lambda call: f"reply {call.number}"
        self.ignores_n = False
        self.requests = []
        self.paths = []
        self._numbers = {}
        self._lock = threading.Lock()

    def respond(self, path, key, body):
        self.requests.append(body)
        self.paths.append(path)
        if key != KEY:
            return error(401, f"Incorrect API key provided: {key}.")
        if path.partition("?")[0] != "/v1/chat/completions":
            return Response(404, {"detail": "Not Found"})
        if body["model"] != MODEL:
            return error(404, f"The model `{body['model']}` does not exist.")
        choices = []
        for index in range(1 if self.ignores_n else body.get("n", 1)):
            made = self.reply(Call(body, self._next_number(body)))
            if isinstance(made, Response):
                return made
            choice = made if isinstance(made, Choice) else Choice(made)
            message = {"role": "assistant", "content": choice.content}
            choices.append({"index": index, "message": message, "finish_reason": choice.finish_reason})
        usage = {"prompt_tokens": 10, "completion_tokens": 3 * len(choices)}
        return Response(200, {"object": "chat.completion", "model": MODEL, "choices": choices, "usage": usage})

    def _next_number(self, body):
        prompt = body["messages"][-1]["content"]
        with self._lock:
            self._numbers[prompt] = self._numbers.get(prompt, -1) + 1
            return self._numbers[prompt]

    def handle_error(self, request, client_address):
        """A client that has timed out is no error."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        response = self.server.respond(self.path, key, body)
        content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(content), **response.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def chat_server(monkeypatch):
    """A running server that has the model MODEL, with its key in the environment."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    with MockServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
