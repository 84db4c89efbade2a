"""A Chat Completions server on loopback that says what a test tells it to.

    model.script(sql("SELECT 1"), "The answer.")        # replies in order
    model.policy = lambda request: f"On {request.prompt}"  # or decides for each request

A reply is a string, a Reply, a Fault, a Raw or HANG. Like a real server, this one answers 400 to a
history whose tool calls and results do not pair up.
"""

import contextlib
import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = b"data: [DONE]\n\n"
HANG = object()  # Sends nothing until the client goes away.
_call_numbers = itertools.count(1)


def chunk(delta=None, finish=None, **members):
    choices = [{"index": 0, "delta": delta or {}, "finish_reason": finish}]
    head = {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": "stand-in"}
    return head | {"choices": choices} | members


def event(value):
    return f"data: {json.dumps(value, ensure_ascii=False)}\n\n".encode()


def halves(text):
    return [part for part in (text[: len(text) // 2], text[len(text) // 2 :]) if part]


@dataclass
class Call:
    name: str
    arguments: dict | str  # A string is sent as it is.
    id: str = field(default_factory=lambda: f"call_{next(_call_numbers)}")

    def deltas(self, index):
        text = self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)
        first = {"id": self.id, "type": "function", "function": {"name": self.name}}
        fragments = [first] + [{"function": {"arguments": part}} for part in halves(text)]
        return [{"tool_calls": [{"index": index} | fragment]} for fragment in fragments]


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    finish: str | None = None
    cost: float | None = None
    input_tokens: int = 100
    output_tokens: int = 10
    deltas: list = field(default_factory=list)  # Sent before the text, such as reasoning.

    def stream(self):
        deltas = [{"role": "assistant"}, *self.deltas]
        deltas += [{"content": part} for part in halves(self.text)]
        for index, call in enumerate(self.calls):
            deltas += call.deltas(index)
        usage = {
            "prompt_tokens": self.input_tokens,
            "completion_tokens": self.output_tokens,
            "total_tokens": self.input_tokens + self.output_tokens,
        } | ({} if self.cost is None else {"cost": self.cost})
        finish = self.finish or ("tool_calls" if self.calls else "stop")
        chunks = [*map(chunk, deltas), chunk(finish=finish), chunk(choices=[], usage=usage)]
        return b"".join(map(event, chunks)) + DONE


def sql(*queries, **options):
    """A reply that runs the queries in one turn."""
    return Reply(calls=[Call("sql", {"query": query}) for query in queries], **options)


@dataclass
class Fault:
    status: int
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """Each piece goes out as an HTTP chunk of its own, so the client reads it by itself."""

    pieces: list
    content_type: str = "text/event-stream"
    broken: bool = False  # The connection closes before the body's end.


@dataclass
class Request:
    path: str
    headers: dict  # With names in lower case.
    text: str
    body: dict

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def system(self):
        return self.messages[0]["content"]

    @property
    def prompt(self):
        return self.messages[1]["content"]

    @property
    def results(self):
        return [message["content"] for message in self.messages if message["role"] == "tool"]

    @property
    def turn(self):
        """How many replies the conversation has had."""
        return sum(message["role"] == "assistant" for message in self.messages)


def check_history(messages):
    unanswered = []
    for message in messages:
        if message["role"] == "tool":
            assert unanswered.pop(0) == message["tool_call_id"], "a result is out of place"
            continue
        assert not unanswered, "a call has no result"
        assert message["content"] or message.get("tool_calls"), "a message is empty"
        for call in message.get("tool_calls", []):
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            unanswered.append(call["id"])
    assert not unanswered, "a call has no result"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        size = int(self.headers["Content-Length"])
        body = self.rfile.read(size)
        if len(body) < size:
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.answer(Request(self.path, headers, body.decode(), json.loads(body)))
        if reply is HANG:
            self.rfile.read()
        elif isinstance(reply, Fault):
            error = json.dumps({"error": {"message": reply.message}}).encode()
            self.send(Raw([error], "application/json"), reply.status, reply.headers)
        else:
            reply = Reply(reply) if isinstance(reply, str) else reply
            self.send(reply if isinstance(reply, Raw) else Raw([reply.stream()]), 200, {})

    def send(self, raw, status, headers):
        self.send_response(status)
        framing = {"Content-Type": raw.content_type, "Transfer-Encoding": "chunked"}
        for name, value in (framing | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in filter(None, raw.pieces):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.close_connection = raw.broken
        if not raw.broken:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


class StandInModel(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}/v1"
        self.env = {"SMEW_MODEL": "compatible:stand-in", "SMEW_BASE_URL": self.url}
        self.policy = lambda request: "Done."
        self.requests = []
        self.errors = []  # Bad histories, and exceptions in the policy.
        self.connections = 0
        self.changed = threading.Condition()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        """Gives these replies in order, and then the last one again. Each can be a policy."""
        left = list(replies)

        def policy(request):
            with self.changed:
                reply = left.pop(0) if len(left) > 1 else left[0]
            return reply(request) if callable(reply) else reply

        self.policy = policy

    def wait_for_requests(self, count):
        with self.changed:
            assert self.changed.wait_for(lambda: len(self.requests) >= count, timeout=60)

    def answer(self, request):
        with self.changed:
            self.requests.append(request)
            self.changed.notify_all()
        try:
            check_history(request.messages)
            return self.policy(request)
        except Exception as error:
            self.errors.append(error)
            return Fault(400, repr(error))

    def verify_request(self, *_):
        self.connections += 1
        return True

    def finish_request(self, *arguments):
        with contextlib.suppress(ConnectionError):  # Tests kill the client.
            super().finish_request(*arguments)

    def stop(self):
        self.shutdown()
        self.server_close()
