import json
import threading
from contextlib import nullcontext
from dataclasses import replace

import pytest

from codegenie.eval.errors import CodegenieError
from codegenie.gateway import blame
from codegenie.gateway import live as live_module
from codegenie.gateway import upstream as upstream_module
from codegenie.gateway.keys import Keys
from codegenie.gateway.settings import Gateway, UpstreamOutage
from tests.gateway.support import ANTHROPIC_KEY, COST, OPENAI_KEY, PATHS, Raw, ask, failing, request


@pytest.mark.parametrize(
    "suffix, chat, messages",
    [
        ("", "/v1", "/v1"),
        ("/v1/", "/v1", "/v1"),
        ("/v1/chat/completions", "/v1", "/v1"),
        ("/api/openai", "/api/openai", "/api/openai/v1"),
    ],
)
def test_a_base_url_means_what_it_means_to_each_client(suffix, chat, messages, live, upstream):
    endpoint = live(upstream=upstream.url.removesuffix("/v1") + suffix)
    ask(endpoint, "chat"), ask(endpoint, "messages")
    assert [seen.path for seen in upstream.seen] == [f"{chat}/chat/completions", f"{messages}/messages"]


@pytest.mark.parametrize(
    "url",
    [
        "",
        "example.invalid",
        "ftp://x",
        "http://",
        "http://x:port",
        "http://a:hunter2@x",
        "http://x?k=hunter2",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(CodegenieError, match="--upstream") as error:
        Gateway(upstream=url)
    assert "hunter2" not in str(error.value)


def test_each_api_gets_its_own_key_and_no_other(live, upstream):
    endpoint = live()
    ask(endpoint, "responses"), ask(endpoint, "messages", headers={"anthropic-beta": "a-1, b-2"})
    openai, anthropic = (seen.headers for seen in upstream.seen)
    assert openai["authorization"] == f"Bearer {OPENAI_KEY}" and ANTHROPIC_KEY not in str(openai)
    assert anthropic["x-api-key"] == ANTHROPIC_KEY and OPENAI_KEY not in str(anthropic)
    assert anthropic["anthropic-beta"] == "a-1, b-2" and anthropic["anthropic-version"]


def test_a_sut_cannot_send_one_providers_key_to_another_by_its_choice_of_api():
    assert Keys("https://api.openai.com/v1").headers("messages") == {}
    assert Keys("https://api.anthropic.com/v1").headers("chat") == {}
    with pytest.raises(CodegenieError, match="only one can be meant"):
        Keys("https://example.invalid/v1")


def test_a_missing_or_mangled_key_is_an_error_that_does_not_quote_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", " sk-padded\r\n")
    assert Keys("https://api.openai.com/v1").headers("chat") == {"authorization": "Bearer sk-padded"}
    for key, complaint in (("", "is not set"), ("sk-two\nlines", "holds a character")):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        with pytest.raises(CodegenieError, match=complaint) as error:
            Keys("https://api.openai.com/v1")
        assert "sk-" not in str(error.value)


def test_a_loopback_upstream_is_not_reached_through_a_proxy_and_a_bad_proxy_is_named(live, monkeypatch):
    monkeypatch.setenv("all_proxy", "nonsense://")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert ask(live())[0].status == 200
    with pytest.raises(CodegenieError, match="ALL_PROXY cannot be used"):
        live(upstream="https://example.invalid/v1")


def split_across_chunks(seen):
    reply = seen.say(f"{OPENAI_KEY} " * 2)
    return Raw(200, [bytes([byte]) for byte in b"".join(reply.parts)], reply.headers)


ECHOES = {
    "in an error": lambda seen: failing(500, f"bad {seen.headers['authorization']}"),
    "masked": lambda seen: failing(401, f"Incorrect key: {OPENAI_KEY[:12]}****{OPENAI_KEY[-4:]}"),
    "escaped": lambda seen: Raw(400, [json.dumps({"error": OPENAI_KEY}).replace("/", r"\/").encode()]),
    "in headers": lambda seen: failing(429, x_request_id=OPENAI_KEY, x_echo=OPENAI_KEY),
    "split across chunks": split_across_chunks,
}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", ECHOES)
def test_an_echoed_key_goes_no_further(name, stream, live, upstream, caplog):
    upstream.script = ECHOES[name]
    endpoint = live()
    reply = ask(endpoint, stream=stream)
    warnings = [vars(record).get("fields") for record in caplog.records]
    assert "planted" not in f"{reply} {endpoint.conversation.content()} {warnings}"


def test_an_error_is_passed_on_with_retry_after_and_no_other_header(live, upstream):
    upstream.script = lambda seen: failing(429, "slow down", retry_after="7", set_cookie="a=b")
    head, body = ask(live(timeout_s=5))
    assert (head.status, head.headers) == (429, {"retry-after": "7"}) and b"slow down" in body


def test_a_redirect_is_not_followed(live, upstream):
    upstream.script = lambda seen: failing(307, location=f"{upstream.url}/responses")
    head, _ = ask(live())
    assert (head.status, head.headers, len(upstream.seen)) == (307, {}, 1)


def cut(seen, whole):
    reply = seen.say("good")
    return Raw(200, reply.parts[:2], reply.headers, whole)


OUTAGES = {
    **{f"HTTP {status}": lambda seen, status=status: failing(status) for status in (401, 404, 429, 500, 529)},
    "credit balance": lambda seen: failing(400, "Your credit balance is too low"),
    "disconnected": lambda seen: Raw(None),
    "is not JSON": lambda seen: Raw(200, [b"<html>"]),
    "incomplete chunked read": lambda seen: cut(seen, whole=False),
    "cut short": lambda seen: cut(seen, whole=True),
    "Overloaded": lambda seen: Raw(
        200,
        [b'event: error\ndata: {"error": {"type": "overloaded_error", "message": "Overloaded"}}\n\n'],
        {"Content-Type": "text/event-stream"},
    ),
}


@pytest.mark.parametrize("api", PATHS)
@pytest.mark.parametrize("name", OUTAGES)
def test_an_upstream_that_serves_nobody_is_an_outage(name, api, live, upstream):
    upstream.script = OUTAGES[name]
    endpoint = live()
    ask(endpoint, api, stream=True)
    with pytest.raises(UpstreamOutage, match=name):
        endpoint.conclude(timed_out=False)


def test_an_upstream_that_has_gone_is_an_outage(live, upstream):
    endpoint = live()
    upstream.stop()
    assert ask(endpoint)[0].status == 502
    with pytest.raises(UpstreamOutage, match="refused"):
        endpoint.conclude(timed_out=False)


def test_an_upstream_that_hangs_is_an_outage_not_a_timeout(live, upstream, monkeypatch):
    monkeypatch.setattr(live_module, "GRACE_S", 0)
    monkeypatch.setattr(blame, "PROBE_S", 0.2)
    upstream.script = lambda seen: upstream.never.wait(60) and Raw(None)
    endpoint = live(timeout_s=0.2)
    ask(endpoint)
    with pytest.raises(UpstreamOutage, match="no complete reply in time"):
        endpoint.conclude(timed_out=True)


@pytest.mark.parametrize("status", [400, 401, 403, 404, 413, 422, 429, 500, 504, None])
def test_a_failure_that_the_request_provoked_is_no_outage(status, live, upstream):
    upstream.script = lambda seen: Raw(status) if seen.prompt == "poison" else seen.say("OK")
    endpoint = live()
    assert ask(endpoint, text="poison")[0].status == (status or 502)
    endpoint.conclude(timed_out=False)
    asked_itself = status not in (400, 413, 422)
    tries = 4 if status in (429, 500, 504, None) else 1
    assert len(upstream.seen) == tries + 2 * asked_itself and bool(endpoint.spent.usd) == asked_itself


def test_choosing_an_api_or_a_model_that_the_upstream_lacks_is_no_outage(live, upstream):
    served = ("chat", "gpt-4o")
    upstream.script = lambda seen: (
        seen.say("OK") if (seen.api, seen.body["model"]) == served else failing(404)
    )
    endpoint = live(["gpt-4o-mini", "gpt-4o"])
    ask(endpoint, "messages")
    endpoint.conclude(timed_out=False)
    assert upstream.seen[-2].body["model"] == "gpt-4o"


def test_asking_for_an_endless_reply_is_no_outage(live, upstream, monkeypatch):
    monkeypatch.setattr(upstream_module, "MAX_REPLY_BYTES", 2000)
    upstream.script = lambda seen: seen.say("x" * 9000 if seen.prompt == "more" else "OK")
    endpoint = live()
    assert ask(endpoint, text="more", stream=True)[1] is None
    endpoint.conclude(timed_out=False)


@pytest.mark.parametrize("tries_again", [True, False])
def test_a_passing_outage_matters_only_if_no_later_call_was_served(tries_again, live, upstream):
    upstream.script = lambda seen: failing(503) if len(upstream.seen) <= 4 else seen.say("good")
    endpoint = live()
    ask(endpoint)
    if tries_again:
        ask(endpoint)
        endpoint.conclude(timed_out=False)
    else:
        with pytest.raises(UpstreamOutage, match="HTTP 503"):
            endpoint.conclude(timed_out=False)
    assert len(upstream.seen) == 4 + tries_again


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 504, 529, None])
def test_a_fault_that_passes_never_reaches_the_sut(status, stream, live, upstream):
    upstream.script = lambda seen: Raw(status) if len(upstream.seen) <= 3 else seen.say("good")
    endpoint = live()
    head, body = ask(endpoint, stream=stream)
    endpoint.conclude(timed_out=False)
    assert (head.status, b"go" in body, len(upstream.seen)) == (200, True, 4)
    assert float(endpoint.spent.usd) == COST


def test_a_retry_waits_as_long_as_the_upstream_asks(live, upstream, monkeypatch):
    upstream.script = lambda seen: failing(429, retry_after="7") if len(upstream.seen) == 1 else seen.say("")
    stop, waits = threading.Event(), []
    monkeypatch.setattr(stop, "wait", waits.append)
    assert (ask(live(stop=stop))[0].status, waits) == (200, [7])


@pytest.mark.parametrize(("status", "failures"), [(500, 4), (429, 4), (504, 4), (None, 4), (403, 1)])
def test_a_fault_that_outlasts_the_retries_and_then_ends_is_an_outage(status, failures, live, upstream):
    upstream.script = lambda seen: Raw(status) if len(upstream.seen) <= failures else seen.say("good")
    endpoint = live()
    assert ask(endpoint)[0].status == (status or 502)
    with pytest.raises(UpstreamOutage):
        endpoint.conclude(timed_out=False)


def test_a_rate_limit_after_a_flood_is_the_suts_own_doing(live, upstream, monkeypatch):
    monkeypatch.setattr(live_module, "FLOOD_S", 600)
    upstream.script = lambda seen: failing(429) if 20 < len(upstream.seen) <= 24 else seen.say("good")
    endpoint = live()
    assert [ask(endpoint)[0].status for _ in range(21)][-1] == 429
    endpoint.conclude(timed_out=False)


@pytest.mark.parametrize("always_slow", [False, True])
def test_a_stall_is_an_outage_unless_the_request_is_always_slow(always_slow, live, upstream, monkeypatch):
    def script(seen):
        if seen.prompt == "hello" and (always_slow or len(upstream.seen) == 1):
            upstream.never.wait(60)
        return seen.say("good")

    monkeypatch.setattr(live_module, "GRACE_S", 0)
    upstream.script = script
    endpoint = live(timeout_s=2)
    ask(endpoint)
    with nullcontext() if always_slow else pytest.raises(UpstreamOutage, match="no complete reply"):
        endpoint.conclude(timed_out=True)


def test_a_timeout_after_long_retries_is_an_outage(live, upstream, monkeypatch):
    monkeypatch.setattr(live_module, "RETRY_AFTER_S", (1.1,))
    upstream.script = lambda seen: failing(500) if len(upstream.seen) == 1 else seen.say("good")
    endpoint = live(timeout_s=15)
    ask(endpoint)
    endpoint.conclude(timed_out=False)
    with pytest.raises(UpstreamOutage, match="then the time ran out"):
        endpoint.conclude(timed_out=True)


@pytest.mark.parametrize(("time_lost_s", "status"), [(0, 403), (60, 200)])
def test_the_gateway_follows_a_deadline_that_a_busy_machine_moved(time_lost_s, status, live, monkeypatch):
    monkeypatch.setattr(live_module, "GRACE_S", 0)
    endpoint = live(timeout_s=0)
    head, *_ = endpoint.handle(replace(request(), time_lost_s=time_lost_s))
    assert head.status == status
