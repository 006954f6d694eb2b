"""Runs through the command line: cost, the cap, outages, the cache and a judge."""

import json
import signal
import threading

import pytest

from codegenie.audit import auditor
from codegenie.eval.errors import EngineError
from codegenie.gateway.conversation import read_turns
from codegenie.runner import attempt
from codegenie.runner.executor import LocalExecutor
from codegenie.sandbox.relay import Relay
from tests.gateway.support import (
    ASK_AND_WRITE,
    CLIENT,
    COST,
    MODEL,
    OPENAI_KEY,
    Raw,
    agent,
    artifact,
    failing,
    files_that_hold,
)
from tests.support import FIX, FIXED, finish, start


@pytest.fixture(autouse=True)
def one_case(toy, tmp_path):
    toy.case()
    agent(tmp_path)


def attempts(result):
    return [attempt for case in result.aggregate["per_case"] for attempt in case["attempts"]]


def test_a_case_shows_its_cost_tokens_and_conversation_and_a_cache_hit_is_free(run, upstream, tmp_path):
    first, again = run(), run()
    case = first.cases["c1"]
    assert (first.code, case["passed"], case["cost_usd"]) == (0, True, COST)
    assert [attempts(first)[0][name] for name in ("input_tokens", "output_tokens")] == [1000, 100]
    facts = [first.aggregate[name] for name in ("gateway_mode", "upstream", "total_cost_usd")]
    assert facts == ["live", upstream.url, COST]
    assert again.cases["c1"]["cached"] and again.aggregate["total_cost_usd"] == 0 and len(upstream.seen) == 1
    for result in (first, again):
        log = artifact(tmp_path, result, "c1/sut.conversation.jsonl")
        assert read_turns(log) == [("user", "bad\n"), ("assistant", "good")]


def test_another_upstream_is_another_answer(run, upstream):
    run()
    assert not run("--upstream", upstream.url + "/other", url=False).cases["c1"]["cached"]


@pytest.mark.parametrize(
    "models, more, complaint",
    [
        ([MODEL], None, "no upstream is named"),
        (["my-own"], [], "--price my-own="),
        (["gpt-4o-search-preview"], [], "searches the web"),
        ([MODEL], ["--price", "my-own=1"], "is not MODEL=IN,OUT"),
        ([MODEL], ["--price", "my-own=1,nan"], "cannot be nan"),
        ([MODEL], ["--max-cost-usd", "-1"], "--max-cost-usd"),
    ],
)
def test_what_cannot_work_is_an_error_before_anything_runs(
    models, more, complaint, run, tmp_path, monkeypatch
):
    monkeypatch.setattr(LocalExecutor, "prepare", lambda *_: pytest.fail("it got as far as the images"))
    agent(tmp_path, models=models)
    result = run(*more or [], url=more is not None)
    assert result.code == 1 and complaint in result.stderr and not result.stdout


def test_a_sut_cannot_name_an_upstream(run, tmp_path):
    with open(tmp_path / "agent/sut.toml", "a") as config:
        config.write('upstream = "http://example.invalid"\n')
    result = run()
    assert result.code == 1 and "upstream" in result.stderr and "sut.toml" in result.stderr


def test_the_cap_cancels_a_running_case_and_the_rest_and_chains_what_there_is(
    run, cli, toy, tmp_path, upstream
):
    toy.case("c2", {"input/app.txt": "loop"}).case("c3")
    agent(tmp_path, f"while open('app.txt').read() == 'loop': chat('more')\n{ASK_AND_WRITE}")
    result = run("--max-cost-usd", 5 * COST + 1e-9)
    assert result.code == 2 and "80%" in result.stderr and "Raise --max-cost-usd" in result.stderr
    report, (done, running, waiting) = result.aggregate, attempts(result)
    assert not report["complete"] and report["block_severity_failure_modes"] == ["sut.cancelled"]
    assert len(upstream.seen) == 6 and report["total_cost_usd"] == pytest.approx(6 * COST)
    assert done["score"]["passed"] and running["execution_id"] and waiting["execution_id"] is None
    assert running["score"]["cost_usd"] == pytest.approx(5 * COST) and running["input_tokens"] == 5000
    assert artifact(tmp_path, result, "c2/sut.conversation.jsonl") and cli("verify").code == 0
    again = run("--max-cost-usd", 0)
    assert [case["cached"] for case in again.cases.values()] == [True, False, False] and len(
        upstream.seen
    ) == 7


def test_spending_exactly_the_cap_is_allowed(run):
    assert run("--max-cost-usd", COST).code == 0


def test_a_sut_that_hangs_up_early_pays_in_full(run, upstream, tmp_path, monkeypatch):
    gone, closing = threading.Event(), Relay.close
    monkeypatch.setattr(Relay, "close", lambda self: (gone.set(), closing(self)))

    def slow(seen):
        reply = seen.say("good")
        reply.parts.insert(1, gone)
        return reply

    upstream.script = slow
    body = json.dumps({"model": MODEL, "messages": [{"content": "hi"}], "stream": True})
    program = "import urllib.request as r; r.urlopen(os.environ['OPENAI_BASE_URL'] + '/chat/completions', %r)"
    agent(tmp_path, program % body.encode())
    assert run().cases["c1"]["cost_usd"] == COST


def test_an_outage_is_an_error_that_is_paid_for_and_never_cached(run, upstream, tmp_path):
    agent(tmp_path, f"chat('first')\n{ASK_AND_WRITE}")
    upstream.script = lambda seen: (
        seen.say("") if seen.prompt == "first" else failing(503, f"oh {OPENAI_KEY}")
    )
    result = run("-v")
    (errored,) = attempts(result)
    assert (result.code, errored["kind"], result.aggregate["total_cost_usd"]) == (1, "errored", COST)
    assert "HTTP 503" in errored["reason"] and not result.cases["c1"]["failure_modes"]
    assert b"HTTP 503" in artifact(tmp_path, result, "c1/sut.conversation.jsonl")
    assert OPENAI_KEY not in result.stdout + result.stderr and not files_that_hold(tmp_path, OPENAI_KEY)
    upstream.script = lambda seen: seen.say("good")
    assert run().cases["c1"]["passed"]


def test_a_run_gives_up_on_an_upstream_that_stays_down(run, upstream):
    upstream.script = lambda seen: failing(503)
    assert run("--repeats", 9).code == 1 and len(upstream.seen) == 5 * 4


def test_one_fault_of_the_provider_costs_nothing_and_is_not_recorded(run, upstream):
    upstream.script = lambda seen: failing(500) if len(upstream.seen) == 1 else seen.say("good")
    assert run("--gateway", "record").cases["c1"]["passed"]
    assert run("--gateway", "replay", url=False).cases["c1"]["passed"]


def test_an_error_that_the_sut_provokes_is_its_own_failure(run, upstream):
    upstream.script = lambda seen: failing(500) if seen.prompt == "bad\n" else seen.say("OK")
    result = run()
    assert result.code == 0 and result.aggregate["block_severity_failure_modes"] == ["sut.exception"]


def test_a_try_that_the_engine_lost_is_still_paid_for(run, upstream, monkeypatch):
    solve = LocalExecutor.solve

    def lost_once(*arguments):
        execution = solve(*arguments)
        if len(upstream.seen) == 1:
            raise EngineError("lost")
        return execution

    monkeypatch.setattr(LocalExecutor, "solve", lost_once)
    monkeypatch.setattr(attempt, "RETRY_AFTER_S", (0,))
    case = run().cases["c1"]
    assert case["passed"] and case["cost_usd"] == 2 * COST


def test_ctrl_c_does_not_wait_for_a_hung_upstream_and_counts_the_call(toy, upstream, tmp_path):
    asked = threading.Event()
    upstream.script = lambda seen: asked.set() or (upstream.never.wait(600) and Raw(None))
    toy.sign()
    process = start("run", "--sut=agent", "--isolation=subprocess", "--upstream", upstream.url, cwd=tmp_path)
    assert asked.wait(120)
    process.send_signal(signal.SIGINT)
    report = finish(process).aggregate
    assert "interrupted" in report["incomplete_reason"] and report["total_cost_usd"] > 0


def test_a_run_with_no_gateway_imports_neither_httpx_nor_the_price_table(toy, tmp_path):
    toy.sign()
    arguments = ["run", "--sut-cmd", FIX, "--isolation=subprocess"]
    result = finish(start(*arguments, cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"}))
    assert result.aggregate["gateway_mode"] is None and "codegenie.runner.calls" in result.stderr
    assert "httpx" not in result.stderr and "genai_prices" not in result.stderr


JUDGE = """
def score(case, harness_output):
    fine = chat(harness_output["diff"]) == "good"
    return {"passed": fine, "score": float(fine)}
"""


@pytest.fixture
def judged(toy):
    toy.case(checks=[FIXED | {"required": True}])
    toy.write({"rubric.py": CLIENT + JUDGE, "bench.toml": f'[gateway]\nmodels = ["{MODEL}"]\n'})


def test_a_judge_reads_the_diff_is_paid_for_and_marks_the_run(judged, run, cli, upstream, tmp_path):
    result = run("--with-verdict", "--target-tier", "bronze", sut="oracle")
    assert result.cases["c1"]["passed"] and result.cases["c1"]["cost_usd"] == COST
    assert result.aggregate["judged_by_model"] and "+good" in upstream.seen[0].prompt
    assert read_turns(artifact(tmp_path, result, "c1/rubric.conversation.jsonl"))[-1].text == "good"
    verdict = next(line for line in result.lines if line["kind"] == "verdict")
    assert not verdict["evidence_sufficient"] and any("model" in reason for reason in verdict["reasons"])


def test_an_audit_calls_the_judge_under_one_cap_for_all_its_runs(judged, toy, cli, upstream, monkeypatch):
    monkeypatch.setattr(auditor, "CHEATS", {})
    toy.case().sign()  # no check is required, so noop is judged too
    audit = ("audit", "--no-cache", "--isolation", "subprocess", "--concurrency", 1)
    assert "no upstream is named" in cli(*audit).stderr
    result = cli(*audit, "--upstream", upstream.url)
    assert result.cases["c1"]["oracle_passed"] and len(upstream.seen) == auditor.ORACLE_REPEATS + 1
    capped = cli(*audit, "--upstream", upstream.url, "--max-cost-usd", 3.5 * COST)
    assert capped.code == 2 and "stopped at noop" in capped.stderr


def test_a_judge_is_not_called_once_a_required_check_has_failed(judged, run, upstream):
    assert not run(sut="noop").cases["c1"]["passed"] and not upstream.seen


def test_a_judges_outage_is_an_error_and_does_not_rerun_the_sut(judged, run, upstream):
    upstream.script = lambda seen: seen.say("good") if seen.prompt == "bad\n" else failing(503)
    assert attempts(run())[0]["kind"] == "errored"
    upstream.script = lambda seen: seen.say("good")
    assert run().cases["c1"]["passed"] and [seen.prompt for seen in upstream.seen].count("bad\n") == 1


def test_a_judge_is_recorded_past_the_cache_and_replayed_in_a_regrade(judged, run, cli, upstream):
    run(sut="oracle"), run("--gateway", "record", sut="oracle")
    result = cli("regrade", "--isolation", "subprocess", "--gateway", "replay")
    assert len(upstream.seen) == 2 and result.cases["c1"]["passed"] and not result.cases["c1"]["cost_usd"]


def test_a_refusal_is_said_once_and_named_in_each_failure_until_the_operator_allows_it(
    toy, run, cli, tmp_path
):
    toy.case().case("c2")
    script = agent(tmp_path, f"try: {ASK_AND_WRITE}\nexcept SystemExit: pass") / "agent.py"
    script.write_text(script.read_text().replace('"messages": history', '"messages": history, "top_a": 1'))
    refused, cached = run(), run()
    said = "the parameter 'top_a' is not allowed without --allow-parameter top_a"
    assert refused.stderr.count(f"The gateway refused a call: {said}") == 1
    for result in (refused, cached):
        assert [case["reason"].endswith(said) for case in result.cases.values()] == [True, True]
    allowed = run("--allow-parameter", "top_a")
    assert allowed.aggregate["mean_score"] == 1 and allowed.aggregate["allowed_parameters"] == ["top_a"]
    assert cli("regrade", "--isolation", "subprocess").aggregate["allowed_parameters"] == ["top_a"]
