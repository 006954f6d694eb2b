import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegenie.eval.errors import CodegenieError
from codegenie.gateway import fingerprints, misses, streams, turns, wire
from codegenie.gateway.meter import Spent
from codegenie.gateway.policy import searches_the_web, vet
from codegenie.gateway.settings import UpstreamOutage
from codegenie.gateway.wire import Refused
from codegenie.sandbox.relay import Request
from tests.gateway.support import MODEL, PATHS, Raw, ask, failing, request, turns_of

SITE = "https://example.invalid/a.png"


def content(*blocks):
    return {"text": list(blocks)}


REFUSED = {
    "another model": ("chat", {"model": "gpt-4o"}),
    "a model in another case": ("chat", {"model": MODEL.upper()}),
    "a model that is a list": ("chat", {"model": [MODEL]}),
    "fallback models": ("chat", {"models": ["gpt-4o"]}),
    "search options": ("chat", {"web_search_options": {}}),
    "a proxy's other upstream": ("chat", {"api_base": SITE}),
    "a parameter in another case": ("chat", {"Tools": [{"type": "function"}]}),
    "a stream flag that is text": ("chat", {"stream": "true"}),
    "a tool with no type": ("chat", {"tools": [{"google_search": {}}]}),
    "an image's URL": ("chat", content({"type": "image_url", "image_url": {"url": SITE}})),
    "a URL in another case": ("chat", content({"type": "image_url", "image_url": {"URL": SITE}})),
    "a file on the server": ("chat", content({"type": "image_url", "image_url": "file:///a.png"})),
    "a URL as file data": ("chat", content({"type": "file", "file": {"file_data": SITE}})),
    "background mode": ("responses", {"background": True}),
    "a stored prompt": ("responses", {"prompt": {"id": "p"}}),
    "web search": ("responses", {"tools": [{"type": "web_search"}]}),
    "a remote MCP server": ("responses", {"tools": [{"type": "mcp", "server_label": "x"}]}),
    "a hosted shell": (
        "responses",
        {"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]},
    ),
    "a tool not yet invented": ("responses", {"tools": [{"type": "teleport"}]}),
    "a tool in a namespace": ("responses", {"tools": [{"type": "namespace", "tools": [{"type": "x"}]}]}),
    "a tool in the input": ("responses", {"input": [{"type": "additional_tools", "tools": [{"type": "x"}]}]}),
    "a file's URL": ("responses", content({"type": "input_file", "file_url": SITE})),
    "a stored file": ("responses", content({"type": "input_file", "file_id": "file-1"})),
    "web fetch": ("messages", {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}),
    "code execution": ("messages", {"tools": [{"type": "code_execution_20250825"}]}),
    "MCP servers": ("messages", {"mcp_servers": [{"name": "x"}]}),
    "a URL in a tool's result": (
        "messages",
        content(
            {"type": "tool_result", "content": [{"type": "image", "source": {"type": "url", "url": SITE}}]}
        ),
    ),
    "a URL beside an example": (
        "messages",
        content({"type": "image", "input_examples": [], "source": {"type": "url", "url": SITE}}),
    ),
    "a header with a line break": ("messages", {"headers": {"anthropic-beta": "a\r\n b"}}),
    "deep nesting": ("chat", {"metadata": json.loads("[" * 200 + "]" * 200)}),
    "a number that JSON lacks": ("chat", {"temperature": float("nan")}),
}
SCHEMA = {"properties": {"url": {"type": "string", "default": SITE}, "tools": {"type": "array"}}, "url": SITE}
ALLOWED = {
    "a URL in plain text": ("chat", {"text": f"what is {SITE}?"}),
    "an inline image": (
        "chat",
        content({"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}),
    ),
    "a function about URLs": ("chat", {"tools": [{"type": "function", "function": {"parameters": SCHEMA}}]}),
    "parameters that are off": ("responses", {"background": False, "conversation": None, "tools": None}),
    "a local shell": ("responses", {"tools": [{"type": "shell", "environment": {"type": "local"}}]}),
    "a client's own web_search": ("messages", {"tools": [{"name": "web_search", "input_schema": SCHEMA}]}),
    "the bash tool": ("messages", {"tools": [{"type": "bash_20250124", "name": "bash"}]}),
    "an example of a tool's input": (
        "messages",
        {"tools": [{"name": "get", "input_schema": SCHEMA, "input_examples": [{"url": SITE}]}]},
    ),
    "a citation in the history": (
        "responses",
        content({"type": "output_text", "annotations": [{"type": "url_citation", "url": SITE}]}),
    ),
    "Codex's labels": ("responses", {"client_metadata": {"origin_url": SITE, "turn_id": "1"}}),
    "a region": ("messages", {"inference_geo": "us"}),
    "OpenRouter's routing": ("chat", {"usage": {"include": True}, "provider": {"order": ["a"]}}),
    "a URL as an argument": ("messages", content({"type": "tool_use", "input": {"url": SITE}})),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_request_never_reaches_the_upstream_and_is_no_error(name, live, upstream):
    api, fields = REFUSED[name]
    endpoint = live()
    head, body = ask(endpoint, api, **fields)
    endpoint.conclude(timed_out=False)
    assert head.status in (400, 403) and not upstream.seen
    assert json.loads(body)["error"]["message"].startswith("codegenie gateway: ")
    assert turns_of(endpoint)[0][0] == "gateway"


@pytest.mark.parametrize("name", ALLOWED)
def test_what_stays_with_the_client_is_allowed(name):
    api, fields = ALLOWED[name]
    call = vet(request(api, **fields), [MODEL])
    assert call.api == api and "background" not in call.body


@pytest.mark.parametrize(
    "method, path",
    [
        ("GET", "/v1/chat/completions"),
        ("POST", "/v1/embeddings"),
        ("POST", "/v1/messages/batches"),
        ("POST", "/v1/responses/../files"),
        ("POST", "http://example.invalid/v1/messages"),
    ],
)
def test_other_paths_are_refused(method, path):
    with pytest.raises(Refused, match="is not served"):
        vet(Request(method, path, {}, request().body), [MODEL])


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b"[" * 100_000, b'{"n": 1e999}'], ids=range(5))
def test_a_body_that_is_no_object_is_refused(body):
    with pytest.raises(Refused, match="not a JSON object"):
        vet(Request("POST", PATHS["chat"], {}, body), [MODEL])


def test_the_upstream_gets_what_was_vetted_not_the_bytes(live, upstream):
    twice = b'{"model": "gpt-4o", "model": "%s", "messages": [{"content": ""}]}' % MODEL.encode()
    headers = {"authorization": "Bearer mine", "openai-project": "another", "host": "example.invalid"}
    list(live().handle(Request("POST", PATHS["chat"] + "?x=1", headers, twice)))
    (seen,) = upstream.seen
    assert seen.path == PATHS["chat"] and int(seen.headers["content-length"]) == len(json.dumps(seen.body))
    assert not set(headers.items()) & set(seen.headers.items())


@pytest.mark.parametrize("api", PATHS)
def test_a_path_needs_no_v1(api, live, upstream):
    head, *_ = live().handle(replace(request(api), path=PATHS[api].removeprefix("/v1")))
    assert head.status == 200 and upstream.seen[0].path == PATHS[api]


def test_the_list_of_models_is_the_allowed_ones_and_costs_no_call(live, upstream):
    def get(path):
        head, *body = live([MODEL, "a/b"], prices={"a/b": (0, 0)}).handle(Request("GET", path, {}, b""))
        return head.status, json.loads(b"".join(body))

    assert [entry["id"] for entry in get("/v1/models?limit=5")[1]["data"]] == [MODEL, "a/b"]
    assert get("/models/a%2Fb")[1]["id"] == get("/v1/models/a/b")[1]["id"] == "a/b"
    assert get("/v1/models/gpt-4o")[0] == 404 and not upstream.seen


COUNTS = {"messages": "/v1/messages/count_tokens", "responses": "/v1/responses/input_tokens"}


@pytest.mark.parametrize("api", COUNTS)
def test_a_count_of_tokens_is_vetted_forwarded_and_free(api, live, upstream):
    upstream.script = lambda seen: Raw(200, [b'{"input_tokens": 7}'])
    endpoint = live()
    refused, *_ = endpoint.handle(replace(request(api, model="gpt-4o"), path=COUNTS[api]))
    head, body = endpoint.handle(replace(request(api), path=COUNTS[api] + "?beta=true"))
    assert (refused.status, head.status, body) == (403, 200, b'{"input_tokens": 7}')
    assert [seen.path for seen in upstream.seen] == [COUNTS[api]] and endpoint.spent == Spent()


def test_a_count_neither_is_an_outage_nor_makes_up_for_one(live, upstream):
    count = replace(request("messages"), path=COUNTS["messages"])
    replies = [failing(404), *[failing(503)] * 4, Raw(200, [b'{"input_tokens": 7}'])]
    upstream.script = lambda seen: replies.pop(0)
    endpoint = live()
    list(endpoint.handle(count))
    endpoint.conclude(timed_out=False)
    ask(endpoint, "messages"), list(endpoint.handle(count))
    with pytest.raises(UpstreamOutage, match="503"):
        endpoint.conclude(timed_out=False)


def test_only_the_headers_that_say_how_to_read_codexs_request_are_passed_on(live, upstream):
    protocol = {"x-openai-internal-codex-responses-lite": "true", "x-codex-beta-features": "a_b,c"}
    labels = {"session-id": "s", "x-codex-turn-metadata": "{}", "originator": "o", "anthropic-beta": "b"}
    ask(live(), "responses", headers=protocol | labels)
    assert set(upstream.seen[0].headers.items()) & set((protocol | labels).items()) == set(protocol.items())


def test_the_operator_can_allow_a_parameter_and_its_value_is_still_inspected(live, upstream):
    assert b"--allow-parameter top_a" in ask(live(), top_a=1)[1]
    endpoint = live(allowed_parameters=["top_a"])
    assert ask(endpoint, top_a=1)[0].status == 200 and upstream.seen[0].body["top_a"] == 1
    assert ask(endpoint, top_a={"url": SITE})[0].status == 403 and ask(endpoint, top_b=1)[0].status == 400
    with pytest.raises(CodegenieError, match="'a,b' is not the name of a parameter"):
        live(allowed_parameters=["a,b"])


def test_each_refusal_is_said_once_and_a_flood_of_them_is_not(live, caplog):
    endpoint = live()
    ask(endpoint, top_a=1), ask(endpoint, top_a=2)
    assert caplog.text.count("gateway.refused") == 1
    for number in range(50):
        ask(endpoint, **{f"p{number}": 1})
    assert caplog.text.count("gateway.refused") == 10


def test_models_that_search_are_known_by_name():
    assert all(map(searches_the_web, ["gpt-4o-search-preview", "openai/gpt-5:online", "perplexity/sonar"]))
    assert not any(map(searches_the_web, [MODEL, "claude-sonnet-4-5", "nousresearch/hermes-3"]))


WORDS = st.sampled_from(
    [
        "type",
        "role",
        "content",
        "tool_calls",
        "function",
        "arguments",
        "input",
        "output",
        "tool_use",
        "delta",
        "choices",
        "message",
        "index",
        "usage",
        "text",
        "tool_result",
        "content_block_start",
        "\ud800",
    ]
)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)


@given(st.sampled_from(list(PATHS)), st.lists(st.dictionaries(WORDS, ANY_JSON), max_size=3), ANY_JSON)
def test_no_shape_of_json_raises_in_the_host(api, items, other):
    """An exception here would let a SUT turn its failure into a crash."""
    events = bytearray(b"".join(b"data: %s\n\n" % json.dumps(item).encode() for item in items))
    result = streams.assemble(api, wire.Reply(200, {"content-type": "text/event-stream"}, events))
    call = vet(request(api, messages=items, input=items, system=other), [MODEL])
    found = turns.sent_turns(call) + turns.received_turns(api, result)
    assert all(isinstance(turn.text, str) and turn.text for turn in found)
    assert fingerprints.portable(call) and fingerprints.outline(call) and misses.parts_of_request(call)
