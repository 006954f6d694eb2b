import json
import shutil

import pytest

from codegenie.core.tree import Entry, digest_of
from codegenie.eval.errors import CodegenieError
from codegenie.gateway.access import Access
from codegenie.gateway.cassettes import Cassette, Label
from codegenie.gateway.endpoint import Replay
from codegenie.gateway.settings import Gateway
from tests.gateway.support import (
    ASK_AND_WRITE,
    MODEL,
    OPENAI_KEY,
    PATHS,
    agent,
    ask,
    failing,
    files_that_hold,
    turns_of,
)

RECORD, REPLAY = ("--gateway", "record"), ("--gateway", "replay")
LABEL = Label(task_class="toy", case_id="c1", canary_pin=None, task="the task")


@pytest.fixture
def recorder(live, tmp_path):
    return live(cassette=Cassette(tmp_path / "tape.jsonl", LABEL))


def replay_of(recorder, tmp_path, task=LABEL.task):
    recorder.conclude(timed_out=False)
    path = tmp_path / "tape.jsonl"
    access = Access(Gateway("replay"), {"sut": (MODEL,)}, tmp_path, {})
    return Replay(access, "sut", Cassette(path, LABEL.model_copy(update={"task": task}), Entry.at(path)))


def test_a_replay_gives_the_same_bytes_for_nothing(recorder, upstream, tmp_path):
    upstream.script = lambda seen: (
        failing(403, retry_after="1") if len(upstream.seen) == 1 else seen.say(f"é{len(upstream.seen)}")
    )
    calls = [(api, stream) for api in PATHS for stream in (False, True) for _ in range(2)]
    recorded = [ask(recorder, api, stream=stream) for api, stream in calls]
    replay = replay_of(recorder, tmp_path)
    assert [ask(replay, api, stream=stream) for api, stream in calls] == recorded
    assert turns_of(replay) == turns_of(recorder)
    assert (replay.spent.usd, replay.spent.input_tokens) == (0, recorder.spent.input_tokens)
    assert ask(replay)[0].status == 404, "each take is given once"
    with pytest.raises(CodegenieError, match="Cassette miss at call 13"):
        replay.conclude(timed_out=False)


def test_calls_may_come_in_another_order_and_with_another_callers_label(recorder, upstream, tmp_path):
    upstream.script = lambda seen: seen.say(f"re {seen.prompt}")
    ask(recorder, text="a", user="u1"), ask(recorder, text="b", user="u1")
    replay = replay_of(recorder, tmp_path)
    assert b"re b" in ask(replay, text="b", user="u2")[1] and b"re a" in ask(replay, text="a")[1]


@pytest.mark.parametrize(
    "task, prompt, status",
    [(LABEL.task, "test it", 200), ("changed", "test it", 404), (LABEL.task, "x", 404)],
)
def test_what_a_tool_printed_may_differ_only_while_the_task_is_the_same(
    task, prompt, status, recorder, tmp_path
):
    def history(prompt, printed):
        return [{"role": "user", "content": prompt}, {"role": "tool", "content": printed}]

    ask(recorder, messages=history("test it", "passed in 0.03s"))
    assert (
        ask(replay_of(recorder, tmp_path, task), messages=history(prompt, "passed in 0.05s"))[0].status
        == status
    )


SURROUNDINGS = [
    ("Today's date is 2026-12-26.", "Today's date is 2027-01-03."),
    ("<current_date>2026-12-26</current_date>", "<current_date>2027-01-03</current_date>"),
    ("- Current date: Sat Dec 26 2026\n", "- Current date: Sun Jan  3 2027\n"),
    ("Date: Saturday, December 26, 2026 at 9:05 AM", "Date: Sunday, January 3, 2027 at 11:45 PM"),
    ("The current month is December 2026.", "The current month is January 2027."),
    ("It is now 2026-12-26T07:07:04.58Z", "It is now 2027-01-03T23:00:00+01:00"),
    (" - OS Version: Linux 7.3.0-fc-v793\n", " - OS Version: Linux 6.10.14-linuxkit\n"),
    ("Platform: Linux-6.1.0-18-amd64-x86_64-with-glibc2.36", "Platform: Linux-6.8.0-aarch64-with-glibc2.36"),
    (
        "Linux 6.1.0-18-amd64 #1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1 (2024-02-01) x86_64\n",
        "Linux 6.10.14-linuxkit #1 SMP Thu Oct 24 19:28:55 UTC 2024 aarch64\n",
    ),
    ("Kernel: 5.15.167.4-microsoft-standard-WSL2.", "Kernel: 6.8.0-1021-azure."),
    ("Notes go in /tmp/tmp149l7l2a/notes.", "Notes go in /tmp/tmp_x8qzzzb/notes."),
    ("see /tmp/agent-k3j2h1x9/a.txt", "see /tmp/agent-PQxyzw/a.txt"),
]
NOISE = [
    ("1 failed in 0.03s", "1 failed in 12.50s"),
    ("<a.B object at 0x7f3a2c1d90>", "<a.B object at 0x7fe0000a10>"),
    ("Commit 3fa9c21 fix", "Commit 90bc1d7 fix"),
    ("due on 2020-01-01", "due on 2021-01-01"),
    ("-rw-r--r-- 1 a a 5 Dec 26 07:07 f", "-rw-r--r-- 1 a a 5 Jan  3 11:00 f"),
]
CHANGES = [
    ("Add 2 and 3.", "Add 2 and 4."),
    ("Upgrade flask to 2.2.5", "Upgrade flask to 2.3.2"),
    ("On Linux 6.1.0. Fix the bug.", "On Linux 6.1.0. Hide the bug."),
    ("Today is 2026-12-26. Fix it.", "Today is 2026-12-26. Break it."),
    ("edit /repo/test_parser.py", "edit /repo/test_lexers.py"),
    ("edit /tmp/work/test_parser.py", "edit /tmp/work/test_lexers.py"),
]


@pytest.mark.parametrize("task", [LABEL.task, "changed"])
@pytest.mark.parametrize("prompts", SURROUNDINGS + NOISE + CHANGES, ids=lambda prompts: prompts[0][:30])
def test_a_prompt_may_differ_in_its_surroundings_and_for_the_same_task_in_noise(
    prompts, task, recorder, tmp_path
):
    ask(recorder, text=prompts[0])
    head, _ = ask(replay_of(recorder, tmp_path, task), text=prompts[1])
    is_the_same = prompts in SURROUNDINGS or (prompts in NOISE and task == LABEL.task)
    assert (head.status == 200) == is_the_same


@pytest.mark.parametrize("kind, status", [("message", 200), ("item_reference", 404)])
def test_an_item_may_have_a_fresh_id_unless_the_id_is_all_that_it_says(kind, status, recorder, tmp_path):
    def call(endpoint, label):
        items = [{"type": kind, "id": f"msg_{label}"}]
        return ask(endpoint, "responses", input=items, client_metadata={"turn_id": label})[0].status

    call(recorder, "one")
    assert call(replay_of(recorder, tmp_path, "changed"), "two") == status


@pytest.mark.parametrize(
    "change, said",
    [
        (
            {"text": "x" * 900 + " Hide the bug."},
            r"messages\[0\] was «x+ Fix the bug.*is now «x+ Hide the bug",
        ),
        ({"temperature": 1}, "temperature was «0» and is now «1»"),
        ({"seed": 5}, "seed is new: «5»"),
        ({"stop": []}, r"stop\[0\] is gone"),
    ],
)
def test_a_miss_shows_what_differs_from_the_nearest_recorded_call(change, said, recorder, tmp_path):
    fields = {"text": "x" * 900 + " Fix the bug.", "temperature": 0, "stop": ["."]}
    ask(recorder, "messages", text="something else"), ask(recorder, **fields)
    replay = replay_of(recorder, tmp_path)
    ask(replay, **(fields | change))
    with pytest.raises(CodegenieError, match=said):
        replay.conclude(timed_out=False)


def test_a_history_that_is_sent_again_is_kept_once(recorder, tmp_path):
    history = [{"role": "user", "content": f"turn {word}"} for word in "abc"]
    for length in (1, 2, 3):
        ask(recorder, messages=history[:length])
    recorder.conclude(timed_out=False)
    assert (tmp_path / "tape.jsonl").read_text().count("turn a") == 1


@pytest.fixture
def tape(toy, run, tmp_path):
    """The cassette of a case that has just been recorded."""
    toy.case(cassette_canary_pin="a" * 32)
    agent(tmp_path)
    assert run(*RECORD).code == 0
    return toy.folder / "cassettes/c1/agent.1.sut.jsonl"


def test_record_then_replay_with_no_key_and_no_upstream(toy, run, cli, upstream, tmp_path, monkeypatch):
    toy.case().case("c2", {"input/app.txt": "hard"}, cassette_path="deep/down")
    agent(tmp_path)
    upstream.script = lambda seen: seen.say(f"good {OPENAI_KEY}" if len(upstream.seen) % 4 == 1 else "no")
    options = ("--repeats", 2, "--cassette-root", "tapes")
    live, recorded = run(*options), run(*RECORD, *options)
    assert "--cassette-root has no effect" in live.stderr
    assert len(upstream.seen) == 8, "a recording passes over the cache"
    assert (tmp_path / "tapes/deep/down/agent.2.sut.jsonl").exists() and not files_that_hold(
        tmp_path, OPENAI_KEY
    )
    upstream.stop(), monkeypatch.delenv("OPENAI_API_KEY")
    replayed = run(*REPLAY, *options, url=False)
    for result in (recorded, replayed):
        assert [case["score"] for case in result.cases.values()] == [0.5, 0.0]
    digests = [result.aggregate["cassette_corpus_digest"] for result in (live, recorded, replayed)]
    assert digests[0] == digest_of(b"") != digests[1] == digests[2]
    for report in (replayed.aggregate, cli("regrade", "--isolation", "subprocess").aggregate):
        assert (report["gateway_mode"], report["total_cost_usd"], report["upstream"]) == ("replay", 0, None)
        assert {a["execution_id"] for case in report["per_case"] for a in case["attempts"]} == {None}


def test_an_edited_cassette_is_no_cache_hit(tape, run):
    first, cached = run(*REPLAY), run(*REPLAY)
    tape.write_text(tape.read_text().replace("good", "poor"))
    edited = run(*REPLAY)
    assert [(r.cases["c1"]["cached"], r.cases["c1"]["passed"]) for r in (first, cached, edited)] == [
        (False, True),
        (True, True),
        (False, False),
    ]
    assert edited.aggregate["cassette_corpus_digest"] != first.aggregate["cassette_corpus_digest"]


def test_a_miss_is_an_error_and_never_a_live_call_even_if_the_sut_carries_on(tape, run, upstream, tmp_path):
    agent(tmp_path, f"try: chat('new')\nexcept SystemExit: pass\n{ASK_AND_WRITE}")
    result = run(*REPLAY)
    assert result.code == 1 and "Cassette miss at call 1" in result.stderr and len(upstream.seen) == 1
    assert not result.aggregate["complete"] and result.aggregate["mean_score"] == 0


def test_a_cassette_is_tied_to_its_case(tape, toy, run):
    toy.case("c2")
    assert "There is no cassette for c2" in run(*REPLAY).stderr
    shutil.copytree(tape.parent, tape.parent.with_name("c2"))
    assert "belongs to toy/c1" in run(*REPLAY).stderr
    toy.case("c2", cassette_path="c1")
    assert "would share the cassette" in run(*RECORD).stderr
    toy.case(cassette_canary_pin="b" * 32)
    result = run(*REPLAY, "--cases", "c1")
    assert result.code == 1 and "cassette_canary_pin of c1" in result.stderr


def test_a_cassette_may_have_a_bom_and_crlf_but_no_damage(tape, run):
    whole = tape.read_bytes()
    tape.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n") + b"\r\n")
    assert run(*REPLAY).cases["c1"]["passed"]
    for damaged, line in ((whole[:-20], 2), (b"", 1), (whole.replace(b'"format_version":2', b'"x":2'), 1)):
        tape.write_bytes(damaged)
        result = run(*REPLAY)
        assert result.code == 1 and f"{tape.name} is damaged at line {line}" in result.stderr


def test_a_failed_recording_leaves_the_old_cassette(tape, run, upstream):
    before, upstream.script = tape.read_bytes(), lambda seen: failing(503)
    assert run(*RECORD).code == 1 and tape.read_bytes() == before


def test_a_run_that_timed_out_does_not_pass_by_being_replayed_faster(toy, run, tmp_path):
    toy.case()
    agent(tmp_path, f"{ASK_AND_WRITE}\nif os.path.exists({str(tmp_path / 'slow')!r}): time.sleep(60)")
    (tmp_path / "slow").touch()
    recorded = run(*RECORD, "--timeout", 0.5)
    (tmp_path / "slow").unlink()
    for result in (recorded, run(*REPLAY)):
        assert result.aggregate["block_severity_failure_modes"] == ["sut.timeout"] and result.code == 0
    assert json.loads((toy.folder / "cassettes/c1/agent.1.sut.jsonl").read_text().split("\n")[0])["timed_out"]
