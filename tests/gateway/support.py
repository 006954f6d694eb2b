"""A scripted upstream on loopback, and small SUTs that call it through the gateway."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from codegenie.gateway.conversation import read_turns
from codegenie.sandbox.relay import Request
from tests.support import write

MODEL = "gpt-4o-mini"  # $0.15 and $0.60 per million tokens
USED = (1000, 100)
COST = 0.00021
OPENAI_KEY, ANTHROPIC_KEY = "sk-planted/openai-0123456789", "sk-planted-anthropic-9876543210"
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}


@dataclass
class Raw:
    """A reply, byte for byte. A part may be an Event to wait for. With no status the server hangs up."""

    status: int | None
    parts: list = field(default_factory=list)
    headers: dict = field(default_factory=lambda: {"Content-Type": "application/json"})
    whole: bool = True


def failing(status, message="no", **headers):
    return Raw(status, [json.dumps({"error": {"message": message}}).encode()], headers)


@dataclass
class Call:
    """A model's call of a tool."""

    name: str
    arguments: dict
    id: str = "call_1"


@dataclass
class Seen:
    """A request as the upstream got it."""

    path: str
    headers: dict
    body: dict

    @property
    def api(self):
        return next(
            api
            for api, path in PATHS.items()
            if self.path.partition("?")[0].endswith(path.removeprefix("/v1"))
        )

    @property
    def prompt(self):
        history = self.body.get("messages") or self.body["input"]
        return history if isinstance(history, str) else str(history[-1]["content"])

    def say(self, text="", *, command=None, call=None, used=USED):
        """A well-formed reply: some text, a Call, or a call of the tool `bash` with a command."""
        if command:
            call = Call("bash", {"command": command})
        whole, events = {"chat": _chat, "responses": _responses, "messages": _messages}[self.api](
            self.body, text, call, used
        )
        if not self.body.get("stream"):
            return Raw(200, [json.dumps(whole).encode()])
        parts = [
            (f"event: {e['type']}\n" if "type" in e else "").encode()
            + b"data: %s\n\n" % json.dumps(e).encode()
            for e in events
        ]
        done = [b"data: [DONE]\n\n"] if self.api == "chat" else []
        return Raw(200, parts + done, {"Content-Type": "text/event-stream"})


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _chat(body, text, call, used):
    arguments = call and json.dumps(call.arguments)
    usage = used and {"prompt_tokens": used[0], "completion_tokens": used[1], "total_tokens": sum(used)}
    top, reason = {"id": "c", "created": 1, "model": body["model"]}, "tool_calls" if arguments else "stop"
    message = {"role": "assistant", "content": text}
    deltas = [{"role": "assistant"}, *({"content": half} for half in _halves(text))]
    if arguments:
        made = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
        message["tool_calls"] = [made]
        deltas.append({"tool_calls": [made | {"index": 0, "function": {"name": call.name, "arguments": ""}}]})
        deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": h}}]} for h in _halves(arguments)]
    chunk = top | {"object": "chat.completion.chunk"}
    events = [chunk | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    events.append(chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
    if usage and body.get("stream_options", {}).get("include_usage"):
        events.append(chunk | {"choices": [], "usage": usage})
    choices = [{"index": 0, "message": message, "finish_reason": reason}]
    return top | {"object": "chat.completion", "choices": choices, "usage": usage}, events


def _responses(body, text, call, used):
    arguments = call and json.dumps(call.arguments)
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}
    if arguments:
        item = {
            "type": "function_call",
            "id": "f",
            "call_id": call.id,
            "name": call.name,
            "arguments": arguments,
        }
    top = {"id": "r", "object": "response", "created_at": 1, "model": body["model"], "error": None}
    usage = used and {"input_tokens": used[0], "output_tokens": used[1], "total_tokens": sum(used)}
    whole = top | {"status": "completed", "output": [item], "usage": usage}
    at = {"item_id": "m", "output_index": 0, "content_index": 0}
    return whole, [
        {"type": "response.created", "response": top | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item | {"content": []}},
        {"type": "response.content_part.added", **at, "part": part | {"text": ""}},
        *({"type": "response.output_text.delta", **at, "delta": h, "logprobs": []} for h in _halves(text)),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def _messages(body, text, call, used):
    arguments = call and json.dumps(call.arguments)
    block, empty = {"type": "text", "text": text}, {"text": ""}
    deltas = [{"type": "text_delta", "text": half} for half in _halves(text)]
    if arguments:
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(arguments)]
        empty = {"input": {}}
    top = {"id": f"m{len(body['messages'])}", "type": "message", "role": "assistant", "model": body["model"]}
    ending = {"stop_reason": "tool_use" if arguments else "end_turn"}
    usage = used and {"input_tokens": used[0], "output_tokens": used[1]}
    first = top | {"content": [], "usage": usage and usage | {"output_tokens": 1}}
    return top | ending | {"content": [block], "usage": usage}, [
        {"type": "message_start", "message": first},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": used and {"output_tokens": used[1]}},
        {"type": "message_stop"},
    ]


class Scripted(ThreadingHTTPServer):
    """Answers each request with `script(seen)`."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.seen = []
        self.script = lambda seen: seen.say("good")
        self.never = threading.Event()  # set only when the test is over
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.never.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """The gateway hangs up on purpose in some tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.seen.append(seen)
        reply = self.server.script(seen)
        self.close_connection = True
        if reply.status is None:
            return
        self.send_response_only(reply.status)
        for name, value in {**reply.headers, "Transfer-Encoding": "chunked", "Connection": "close"}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        for part in reply.parts:
            if isinstance(part, threading.Event):
                part.wait(120)
            else:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
        self.wfile.write(b"0\r\n\r\n" if reply.whole else b"")

    def log_message(self, *arguments):
        pass


def request(api="chat", text="hello", headers=None, **more):
    history = {"input" if api == "responses" else "messages": [{"role": "user", "content": text}]}
    return Request(
        "POST", PATHS[api], headers or {}, json.dumps({"model": MODEL, **history, **more}).encode()
    )


def ask(endpoint, *arguments, **more):
    """Put a request to an endpoint. Returns the head and the body, which is None if it broke off."""
    parts = endpoint.handle(request(*arguments, **more))
    head = next(parts)
    try:
        return head, b"".join(parts)
    except ConnectionError:
        return head, None


def turns_of(endpoint):
    return [tuple(turn) for turn in read_turns(endpoint.conversation.content())]


CLIENT = f"""
import http.client, json, os, pathlib, time

def chat(*history):
    history = [{{"role": "user", "content": turn}} if isinstance(turn, str) else turn for turn in history]
    server = http.client.HTTPConnection(os.environ["OPENAI_BASE_URL"].split("/")[2])
    server.request("POST", "/v1/chat/completions", json.dumps({{"model": "{MODEL}", "messages": history}}))
    reply = server.getresponse()
    body = json.load(reply)
    if reply.status != 200:
        raise SystemExit(body["error"]["message"])
    return body["choices"][0]["message"]["content"]
"""
ASK_AND_WRITE = "pathlib.Path('app.txt').write_text(chat(open('app.txt').read()))"


def agent(root, program=ASK_AND_WRITE, models=(MODEL,)):
    """Write a SUT that runs `program`, in which `chat(*history)` asks the model."""
    config = f'command = "python -S $SUT_DIR/agent.py"\n[gateway]\nmodels = {json.dumps(models)}\n'
    write(root, {"agent/sut.toml": config, "agent/agent.py": CLIENT + program})
    return Path(root, "agent")


def artifact(root, result, name):
    """The content of an artifact of the run that `result` reports."""
    return Path(root, ".codegenie/eval/runs", result.aggregate["artifact_dir"], name).read_bytes()


def files_that_hold(root, *secrets):
    files = [path for path in Path(root).rglob("*") if path.is_file()]
    return [path for path in files if any(secret.encode() in path.read_bytes() for secret in secrets)]
