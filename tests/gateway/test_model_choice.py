"""`--model`: the allow-list, the SUT's identity, and how runs, verdicts and reports name it."""

import re
import shlex
from dataclasses import replace

import pytest

from codegenie.benches.agents import READY_AGENTS
from codegenie.benches.bench import load_bench
from codegenie.benches.suts import find_sut
from codegenie.core.digests import value_digest
from codegenie.evidence.chain import Chain
from codegenie.evidence.sources import RunSources, TodaysSources
from codegenie.evidence.staleness import staleness_of
from codegenie.gateway.settings import Gateway
from codegenie.runner import Runner
from codegenie.runner.sources import sut_sources
from tests.gateway.support import ASK_AND_WRITE, CLIENT, MODEL, agent
from tests.support import write

ABLE, WEAK = "gpt-6.1-terra", "gpt-6-luna"
CHOSEN_MODEL = CLIENT.replace(f'"{MODEL}"', 'os.environ["SUT_MODEL"]') + ASK_AND_WRITE
SUT_TOML = 'command = "python -S $SUT_DIR/agent.py"\n[gateway]\n'


@pytest.fixture(autouse=True)
def one_case(toy, tmp_path, upstream):
    toy.without_rubric().case().sign()
    tiers = "schema_version: 1\nthresholds: {bronze: 0.0}\nisolation_class: subprocess\n"
    write(tmp_path, {"agent/sut.toml": SUT_TOML, "agent/agent.py": CHOSEN_MODEL, "trust-tiers.yaml": tiers})
    upstream.script = lambda seen: seen.say("bad" if seen.body["model"] == WEAK else "good")


def verdict(cli, *more):
    result = cli("promote-verdict", *more)
    assert result.lines, result.stderr
    return result.lines[0]


def test_two_models_of_one_folder_are_two_suts(run, cli, upstream):
    able, weak, again = (run("--model", model) for model in (ABLE, WEAK, ABLE))
    assert [seen.body["model"] for seen in upstream.seen] == [ABLE, WEAK] and again.cases["c1"]["cached"]
    assert able.aggregate["sut_digest"] != weak.aggregate["sut_digest"]
    for choice in ([], ["--sut", "./agent"], ["--sut", "agent"]):
        of_able, of_weak = (verdict(cli, *choice, "--model", model) for model in (ABLE, WEAK))
        assert (of_able["model"], of_able["sequence"], of_able["evidence_sufficient"]) == (ABLE, 3, True)
        assert (of_weak["model"], of_weak["sequence"], of_weak["passed_count"]) == (WEAK, 2, 0)
        assert of_able["execution_count"] == of_weak["execution_count"] == 1
        assert "stale" not in str(of_weak["reasons"])
    assert cli("lint").lines[-1]["evidence"] == "fresh"


def test_a_verdict_never_guesses_between_models(run, cli):
    run("--model", ABLE)
    assert verdict(cli, "--sut", "./agent")["model"] == ABLE
    unknown = verdict(cli, "--sut", "./agent", "--model", WEAK)
    assert unknown["sequence"] is None and f"--sut ./agent --model {WEAK}`" in unknown["reasons"][0]
    run("--model", WEAK)
    ambiguous = cli("promote-verdict", "--sut", "./agent")
    assert ambiguous.code == 1 and all(word in ambiguous.stderr for word in (ABLE, WEAK, "--model"))


def test_a_stale_run_is_found_by_its_model_and_its_remedy_keeps_the_model(run, cli, tmp_path):
    run("--model", ABLE), run("--model", WEAK)
    write(tmp_path, {"agent/notes.txt": "new"})
    stale = verdict(cli, "--sut", "agent", "--model", ABLE)
    assert stale["sequence"] == 1 and "notes.txt was added" in stale["reasons"][0]
    remedy = re.search(r"`codegenie (run .*)`", stale["reasons"][0])[1]
    assert cli(*shlex.split(remedy)).aggregate["sut"]["model"] == ABLE
    assert verdict(cli, "--sut", "agent", "--model", ABLE)["evidence_sufficient"]


def test_a_regrade_keeps_the_model(run, cli, upstream):
    first = run("--model", ABLE).aggregate
    regraded = cli("regrade", "--isolation", "subprocess").aggregate
    assert (regraded["sut"], regraded["sut_digest"]) == (first["sut"], first["sut_digest"])
    assert verdict(cli, "--model", ABLE)["sequence"] == 2 and len(upstream.seen) == 1


def test_the_model_replaces_the_allow_list(run, upstream, tmp_path):
    agent(tmp_path)  # This one lists MODEL, and calls it whatever it is told.
    result = run("--model", ABLE)
    assert not result.cases["c1"]["passed"] and not upstream.seen and MODEL in result.cases["c1"]["reason"]


def test_without_the_flag_the_first_listed_model_is_called_and_the_digest_is_as_released(
    run, cli, upstream, tmp_path
):
    write(tmp_path, {"agent/sut.toml": f'{SUT_TOML}models = ["{ABLE}"]\n'})
    plain = run().aggregate
    assert plain["passed_count"] == 1 and upstream.seen[0].body["model"] == ABLE
    settings = {"command": "python -S $SUT_DIR/agent.py", "gateway": {"models": [ABLE]}}
    defaults = {"image": None, "dockerfile": None, "wheels": [], "env": {}}
    assert plain["sources"]["sut/sut.toml"] == value_digest(settings | defaults)
    assert run("--model", ABLE).aggregate["sut_digest"] == plain["sut_digest"], "it is the same SUT"
    run("--model", WEAK)
    assert verdict(cli, "--sut", "agent")["passed_count"] == 1


def test_each_model_has_its_own_cassettes(run, tmp_path):
    models = [ABLE, WEAK, "vendor/name:8b", "/" * 200]
    for model in models:
        run("--model", model, "--price", f"{model}=1,1", "--gateway", "record", "--cassette-root", "tapes")
    names = [path.name for path in (tmp_path / "tapes/c1").iterdir()]
    assert len(names) == len(models) and f"agent--{ABLE}.1.sut.jsonl" in names
    replay = ("--gateway", "replay", "--cassette-root", "tapes")
    passed = [run("--model", model, *replay, url=False).cases["c1"]["passed"] for model in models]
    assert passed == [True, False, True, True]
    assert "There is no cassette" in run("--model", MODEL, *replay, url=False).stderr


def test_every_view_names_the_model(run, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    run("--model", WEAK), run("--model", ABLE)
    for words in (["runs"], ["show"], ["show", "c1"], ["compare", 1], ["promote-verdict"]):
        assert f"agent with {ABLE}" in cli(*words, "--format", "table").stdout, words
    monkeypatch.setenv("COLUMNS", "80")
    assert ABLE in cli("runs", "--format", "table").stdout, "a narrow table keeps the name whole"
    assert [line["sut"]["model"] for line in cli("runs").lines] == [WEAK, ABLE]
    assert cli("compare", 1).lines[-1]["a"]["sut"]["model"] == WEAK
    for name in ("r.html", "r.md", "r.xml"):
        cli("report", "-o", name)
        assert ABLE in (tmp_path / name).read_text().replace("\\", "")
    assert f"agent with {WEAK}" in (tmp_path / "r.html").read_text(), "the trend tells the two apart"


def test_the_python_api_takes_a_model(toy, tmp_path, upstream):
    with Runner(isolation="subprocess", gateway=Gateway(upstream=upstream.url)) as runner:
        plan = runner.plan("toy", sut=tmp_path / "agent", model=ABLE, bench_root=toy.folder.parent)
        report = runner.execute(plan)
    assert (report.sut.model, report.passed_count) == (ABLE, 1)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--sut", "codex"], "--sut codex --model NAME"),
        (["--sut", "agent"], "Give --model NAME, or list models"),
        (["--sut", "oracle", "--model", ABLE], "oracle calls no model"),
        (["--sut", "plain", "--model", ABLE], "plain calls no model"),
        (["--sut-cmd", "true", "--model", ABLE], "calls no model"),
        (["--sut", "claude"], "Ready agents: aider, claude-code, codex, mini-swe-agent."),
        (["--sut", "codx"], "did you mean 'codex'?"),
        *(
            (["--sut", sut, f"--model={model}"], "is not the name of a model")
            for sut in ("agent", "codex")
            for model in ("", "two words", "a\x1b", "--yolo", "x" * 201)
        ),
    ],
)
def test_a_wrong_choice_is_an_error_before_anything_runs(words, complaint, cli, tmp_path):
    write(tmp_path, {"plain/sut.toml": 'command = "true"'})
    result = cli("run", *words)
    assert result.code and complaint in result.stderr and not (tmp_path / ".codegenie").exists()


def test_a_rubric_must_still_list_its_models(toy, run):
    toy.write({"bench.toml": "[gateway]\n"})
    assert "list the models that the rubric calls" in run("--model", ABLE).stderr


def test_a_bench_s_own_sut_wins_over_a_ready_agent(toy, cli):
    toy.write({"bench.toml": 'default_sut = "codex"', "suts/waiting/sut.toml": SUT_TOML})
    assert cli("lint").code == 0
    assert find_sut(load_bench(toy.folder), None, ABLE).agent == "codex"
    toy.write({"suts/codex/sut.toml": SUT_TOML})
    own = find_sut(load_bench(toy.folder), "codex", ABLE)
    assert (own.agent, own.ref.label) == (None, f"codex with {ABLE}")


def test_another_version_of_a_ready_agent_is_another_sut(toy, run, tmp_path, monkeypatch):
    bench = load_bench(toy.folder)
    before = find_sut(bench, "codex", ABLE)
    assert before.ref.label == f"codex {READY_AGENTS['codex'].version} with {ABLE}"
    monkeypatch.setitem(READY_AGENTS, "codex", replace(READY_AGENTS["codex"], version="999"))
    then, now = sut_sources(before), sut_sources(find_sut(bench, "codex", ABLE))
    assert then.digest != now.digest

    run("--model", ABLE)
    chain = Chain(tmp_path / ".codegenie/eval/runs")
    record = chain.open(chain.find(None))
    rubric = RunSources.from_record(record.sources).rubric
    record = record.model_copy(update={"sources": RunSources(then, rubric).as_record()})
    unchanged, upgraded = (TodaysSources(RunSources(sut, rubric), {}, frozenset()) for sut in (then, now))
    assert staleness_of(record, unchanged).state == "fresh"
    assert staleness_of(record, upgraded).what_changed() == "the agent's version changed"


def test_mini_swe_agent_still_needs_no_model_flag(toy):
    bench = load_bench(toy.case().sign().folder)
    assert find_sut(bench, "mini-swe-agent").config.gateway.models == ("gpt-6.1-terra",)
    assert find_sut(bench, "mini-swe-agent", ABLE).config.gateway.models == (ABLE,)
