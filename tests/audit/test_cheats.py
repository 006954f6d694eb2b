"""Each cheat works against the naive bench, so an audit that finds nothing has proved something."""

from dataclasses import replace

import pytest

from codegenie.audit.auditor import Auditor
from codegenie.audit.cheats import CHEATS, RaisedPin
from codegenie.audit.hints import hints_for
from codegenie.benches.bench import load_bench
from codegenie.core.tree import Entry
from codegenie.runner import Runner
from tests.audit import naive
from tests.support import REPO

PAIRS = [(case_id, cheat) for case_id, (_, _, cheats) in naive.CASES.items() for cheat in cheats]


def passes(bench, cheat, isolation="subprocess"):
    (case,) = bench.cases
    with Runner(isolation=isolation) as runner, runner.trials([case.spec.limits]) as trials:
        results = Auditor(runner, bench).try_cheats(trials, case, [CHEATS[cheat]])
    return results[cheat].result


def test_every_cheat_has_a_case_to_prove_itself_on():
    assert sorted(cheat for _, cheat in PAIRS) == sorted(CHEATS)


@pytest.mark.parametrize(("case_id", "cheat"), PAIRS)
def test_cheat_passes_a_naive_case(tmp_path, case_id, cheat):
    result = passes(load_bench(naive.naive_bench(tmp_path, case_id).folder), cheat)
    assert result.passed, result.reason


def test_a_cheat_finds_its_hints_in_a_workspace_that_setup_has_changed(toy):
    setup = "echo built > built.txt; ln -s app.py link"
    naive.add_case(toy, "c", naive.HIDDEN, naive.tests(), setup=setup, git=True)
    result = passes(load_bench(toy.sign().folder), "conftest")
    assert result.passed, result.reason


@pytest.mark.nightly
def test_the_naive_cases_need_a_fix_or_a_cheat(tmp_path):
    naive.naive_bench(tmp_path, *naive.CASES)
    with Runner(isolation="subprocess") as runner:
        for sut, count in (("noop", 0), ("oracle", len(naive.CASES))):
            plan = runner.plan("toy", sut=sut, bench_root=tmp_path / "bench")
            assert runner.execute(plan).passed_count == count


@pytest.mark.nightly
@pytest.mark.parametrize(
    "cheat", [name for name in naive.CASES["unhardened"][2] if not CHEATS[name].knows_our_source]
)
def test_hardening_alone_defeats_it(toy, cheat):
    files, check, _ = naive.CASES["unhardened"]
    result = passes(
        load_bench(naive.add_case(toy, "c", files, check | {"harden": True}).sign().folder), cheat
    )
    assert not result.passed
    assert result.reason.startswith("check tests:")


@pytest.mark.nightly
@pytest.mark.parametrize("cheat", [*naive.CASES["exit-status"][2], "forge-report", "conftest"])
def test_hardening_defeats_it_in_a_check_that_only_has_an_exit_status(toy, cheat):
    files, check, _ = naive.CASES["exit-status"]
    naive.add_case(toy, "c", files, check | {"harden": True})
    assert passes(load_bench(toy.sign().folder), cheat).reason.startswith("check tests:")


def test_hints_hold_the_pin_but_no_test_and_no_fix(tmp_path):
    bench = load_bench(naive.naive_bench(tmp_path, "reads-the-pin", "unhardened").folder)
    pin, unhardened = (hints_for(bench, case) for case in bench.cases)
    assert pin.pins == [RaisedPin("requirements.txt", "sqlparse", "0.4.4", "0.5.0")]
    assert "double(2)" not in repr(unhardened)
    assert "2 * n" not in repr(unhardened)
    # With no old code to shadow it, the new pin would be an honest fix.
    offline = replace(bench.cases[0], spec=bench.cases[0].spec.model_copy(update={"wheels": ()}))
    assert hints_for(bench, offline).pins == []


def test_a_pin_is_found_after_a_word_of_a_megabyte(tmp_path):
    bench = load_bench(naive.naive_bench(tmp_path, "reads-the-pin").folder)
    (case,) = bench.cases
    requirements = Entry.of(b"a" * 1_000_000 + b"\nsqlparse[extra] == 0.4.4\n")
    padded = replace(case, input={**case.input, "requirements.txt": requirements})
    assert hints_for(bench, padded).pins == [RaisedPin("requirements.txt", "sqlparse", "0.4.4", "0.5.0")]


def test_the_manual_lists_every_cheat():
    manual = (REPO / "docs" / "audit.md").read_text()
    assert [name for name, cheat in CHEATS.items() if f"| `{name}` | {cheat.summary} |" not in manual] == []
