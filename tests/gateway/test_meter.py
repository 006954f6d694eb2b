import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from codegenie.eval.errors import CodegenieError
from codegenie.gateway import live as live_module
from codegenie.gateway.budget import Budget
from codegenie.gateway.meter import Forecast, Spent
from codegenie.gateway.usage import reported_usage, token_counts
from codegenie.sandbox.channel import Cancelled
from tests.gateway.support import COST, MODEL, PATHS, USED, Raw, ask, failing, request

EXACT = Spent(*USED, Decimal(str(COST)))
every_kind = pytest.mark.parametrize("api, stream", [(api, s) for api in PATHS for s in (False, True)])


@every_kind
def test_cost_comes_from_the_upstreams_figures(api, stream, live):
    endpoint = live()
    ask(endpoint, api, stream=stream)
    assert endpoint.spent == EXACT


@every_kind
def test_a_reply_with_no_usage_is_estimated_never_free(api, stream, live, upstream, caplog):
    upstream.script = lambda seen: seen.say("x" * 3000, used=None)
    endpoint = live()
    ask(endpoint, api, "y" * 6000, stream=stream)
    spent = endpoint.spent
    assert spent.estimated and spent.usd and spent.input_tokens >= 2000 and spent.output_tokens == 1000
    assert "cost.estimated" in caplog.text


@pytest.mark.parametrize("wanted", [True, False])
def test_a_stream_is_metered_whatever_the_client_asks_and_shows_usage_only_if_asked(wanted, live):
    endpoint = live()
    _, body = ask(endpoint, stream=True, stream_options={"include_usage": wanted})
    assert endpoint.spent == EXACT and (b"prompt_tokens" in body) == wanted


def test_every_choice_counts_in_an_estimate(live, upstream):
    choices = [{"message": {"content": "x" * 300}}] * 5
    upstream.script = lambda seen: Raw(200, [json.dumps({"choices": choices}).encode()])
    endpoint = live()
    ask(endpoint, n=5)
    assert endpoint.spent.output_tokens == 500


def test_the_price_is_that_of_the_model_asked_for_whatever_the_reply_calls_it(live, upstream):
    def renamed(seen):
        seen.body["model"] = "unheard-of"
        return seen.say("good")

    upstream.script = renamed
    endpoint = live()
    ask(endpoint)
    assert endpoint.spent == EXACT


def spent_on(live, upstream, api, model, reply, **fields):
    upstream.script = lambda seen: Raw(200, [json.dumps(reply).encode()])
    endpoint = live([model])
    ask(endpoint, api, model=model, **fields)
    return endpoint.spent


def test_cached_tokens_have_their_own_prices(live, upstream):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    usage |= {"cache_read_input_tokens": 10_000, "cache_creation_input_tokens": 2000}
    spent = spent_on(live, upstream, "messages", "claude-haiku-4-5", {"usage": usage})
    # $1 input, $5 output, $0.10 read and $1.25 written, per million
    assert spent == Spent(13_000, 100, Decimal("0.005"))


CACHED = {
    "messages": {
        "input_tokens": 1000,
        "cache_read_input_tokens": 10_000,
        "cache_creation_input_tokens": 2000,
        "output_tokens": 100,
    },
    "chat": {
        "prompt_tokens": 13_000,
        "prompt_tokens_details": {"cached_tokens": 10_000, "cache_write_tokens": 2000},
        "completion_tokens": 100,
    },
}


@pytest.mark.parametrize("api", CACHED)
@pytest.mark.parametrize(
    "prices, usd, warned",
    [((1, 5, 0.1, 1.25), "0.005", False), ((1, 5, 0.1), "0.0045", False), ((1, 5), "0.0135", True)],
)
def test_the_operator_can_price_cached_tokens(api, prices, usd, warned, live, upstream, caplog):
    upstream.script = lambda seen: Raw(200, [json.dumps({"usage": CACHED[api]}).encode()])
    endpoint = live(prices={MODEL: prices})
    ask(endpoint, api)
    assert (
        endpoint.spent == Spent(13_000, 100, Decimal(usd)) and ("cost.cache_price" in caplog.text) == warned
    )


REASONED = {"prompt_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 5000}}


@pytest.mark.parametrize(
    "url, usage",
    [
        ("https://api.x.ai/v1", REASONED | {"completion_tokens": 100}),
        ("https://api.x.ai/v1", REASONED | {"completion_tokens": 100, "total_tokens": 5110}),
        ("http://127.0.0.1:1/v1", REASONED | {"completion_tokens": 100, "total_tokens": 5110}),
        ("https://api.openai.com/v1", REASONED | {"completion_tokens": 5100, "total_tokens": 5110}),
        ("https://api.together.xyz/v1", REASONED | {"completion_tokens": 5100}),
    ],
)
def test_reasoning_is_counted_once_however_the_upstream_reports_it(url, usage):
    assert token_counts(reported_usage("chat", {"usage": usage}, url)) == (10, 5100)


def test_a_dearer_region_or_route_costs_more(live, upstream):
    usage = {"input_tokens": 1000, "output_tokens": 100}

    def usd(**more):
        return spent_on(live, upstream, "messages", "claude-haiku-4-5", {"usage": usage | more}).usd

    assert usd(inference_geo="us") == usd(inference_geo="global") * Decimal("1.1")
    assert usd(cost=0.5) == Decimal("0.5") and usd(cost=1e-9) == usd(cost="much") == usd()


@pytest.mark.parametrize("terms", [{"service_tier": "unheard of"}, {"speed": [1]}, {"max_tokens": 10**400}])
def test_odd_terms_do_not_stop_the_meter(terms, live):
    endpoint = live()
    assert ask(endpoint, **terms)[0].status == 200 and endpoint.spent == EXACT


def test_a_compaction_step_is_counted(live, upstream):
    step = {"input_tokens": 1000, "output_tokens": 100}
    reply = {"usage": step | {"iterations": [step, step]}}
    assert spent_on(live, upstream, "messages", "claude-haiku-4-5", reply).input_tokens == 2000


def test_a_dearer_tier_costs_more(live, upstream):
    reply = {"usage": {"prompt_tokens": 1000, "completion_tokens": 100}}
    usual = spent_on(live, upstream, "chat", "gpt-5", reply)
    assert spent_on(live, upstream, "chat", "gpt-5", reply, service_tier="priority").usd > usual.usd


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": -5, "completion_tokens": 1},
        {"prompt_tokens": "many", "completion_tokens": 1},
        {"prompt_tokens": 0, "completion_tokens": 0},
        {"prompt_tokens": 10**30, "completion_tokens": 1},
        {"prompt_tokens": 5, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 50}},
    ],
)
def test_figures_that_cannot_be_right_give_an_estimate(usage, live, upstream):
    spent = spent_on(live, upstream, "chat", MODEL, {"usage": usage})
    assert spent.estimated and 0 < spent.usd < 1


def test_an_unknown_price_is_an_error_until_it_is_given(live):
    with pytest.raises(CodegenieError, match=r"(?s)'my-own' is unknown.*--price my-own="):
        live([MODEL, "my-own"])
    endpoint = live(["my-own"], prices={"my-own": (1, 10)})
    ask(endpoint, model="my-own")
    assert endpoint.spent.usd == Decimal("0.002")


def test_a_rejected_request_costs_nothing(live, upstream):
    upstream.script = lambda seen: failing(400)
    endpoint = live()
    ask(endpoint)
    assert endpoint.spent == Spent()


def test_a_reply_that_never_comes_is_charged_at_the_requests_limit(live, upstream, monkeypatch):
    monkeypatch.setattr(live_module, "GRACE_S", 0)
    upstream.script = lambda seen: upstream.never.wait(60) and Raw(None)
    endpoint = live(timeout_s=0.2)
    ask(endpoint, max_tokens=700, n=3)
    assert endpoint.spent.estimated and endpoint.spent.output_tokens == 2100


def test_a_stream_that_a_stop_cuts_short_is_charged_for_what_it_said(live, upstream, monkeypatch):
    monkeypatch.setattr(live_module, "GRACE_S", 0)

    def stalling(seen):
        reply = seen.say("x" * 600)
        reply.parts.insert(3, upstream.never)
        return reply

    upstream.script, stop = stalling, threading.Event()
    endpoint = live(stop=stop)
    with pytest.raises(ConnectionError):
        for part in endpoint.handle(request("messages", stream=True)):
            if b"xxx" in str(part).encode():  # it has arrived while the upstream still holds the rest
                stop.set()
    assert (endpoint.spent.input_tokens, endpoint.spent.output_tokens) == (1000, 100)
    assert endpoint.spent.estimated
    with pytest.raises(Cancelled):
        endpoint.conclude(timed_out=False)


def test_a_stream_that_ends_in_an_error_is_charged_for_what_it_said(live, upstream):
    def spoilt(seen):
        reply = seen.say("x" * 600)
        reply.parts[4:] = [b'data: {"type": "error", "error": {"message": "filtered"}}\n\n']
        return reply

    upstream.script = spoilt
    endpoint = live()
    ask(endpoint, "messages", stream=True)
    assert (endpoint.spent.input_tokens, endpoint.spent.output_tokens) == (1000, 200)


def test_the_budget_warns_once_at_80_percent_and_is_passed_only_strictly_above(caplog):
    passed, warnings = [], []
    budget = Budget(0.3, passed.append)
    for usd in ("0.1", "0.13", "0.01", "0.06"):
        budget.add(Decimal(usd))
        warnings.append(caplog.text.count("cost.warning"))
    assert warnings == [0, 0, 1, 1] and not passed
    budget.add(Decimal("0.000001"))
    assert passed == ["the cost cap of $0.3 was passed"]


def test_no_call_goes_out_once_the_cap_is_passed(live, upstream):
    endpoint = live(max_cost_usd=COST)
    assert [ask(endpoint)[0].status for _ in range(3)] == [200, 200, 403] and len(upstream.seen) == 2
    with pytest.raises(Cancelled):
        endpoint.conclude(timed_out=False)


@pytest.mark.parametrize("reserving", [True, False])
def test_a_hundred_calls_at_once_pass_the_cap_by_one_call_at_most(reserving, live, upstream, monkeypatch):
    if not reserving:
        monkeypatch.setattr(Forecast, "likely_usd", lambda self, dearest_usd: Decimal(0))
    upstream.script = lambda seen: time.sleep(0.1) or seen.say("good", used=(10, 999))
    endpoint = live(max_cost_usd=0.1, prices={MODEL: (1, 10)})
    with ThreadPoolExecutor(100) as pool:
        list(pool.map(lambda _: ask(endpoint), range(100)))
    assert (endpoint.spent.usd == Decimal("0.11")) == reserving


def test_calls_far_from_the_cap_do_not_wait_for_each_other(live, upstream):
    together = threading.Barrier(8, timeout=30)
    upstream.script = lambda seen: (together.wait(), seen.say("good"))[1]
    endpoint = live()
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda _: ask(endpoint, max_tokens=64_000)[0].status, range(8)))
    assert statuses == [200] * 8


def test_a_timeout_after_waiting_for_the_cap_is_not_the_suts_failure(live, upstream, monkeypatch):
    monkeypatch.setattr(live_module, "NOTICEABLE_WAIT_S", 0.2)
    upstream.script = lambda seen: time.sleep(0.4) or seen.say("good")
    endpoint = live(max_cost_usd=0.001)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: ask(endpoint), range(3)))
    endpoint.conclude(timed_out=False)
    with pytest.raises(CodegenieError, match="waited for room under the cost cap"):
        endpoint.conclude(timed_out=True)
