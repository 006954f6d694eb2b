import json

import pytest

from codegenie.eval.errors import CodegenieError
from codegenie.report.descriptions import floored
from codegenie.report.details import diff_lines, read_details
from tests.report.support import chained, files_full_of, scored


def details(root, files, limit):
    chain, record = chained(root, scored(0), files)
    return read_details(chain, record, record.per_case[0].attempts[0], limit)


def test_changed_lines_are_not_taken_for_headers():
    diff = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- old\n+++ new\n diff \n"
    diff += "\\ No\ndiff --git\n--- a\n"
    kinds = ["file"] * 3 + ["hunk", "removed", "added", "context", "note", "file", "file"]
    assert [kind for kind, _ in diff_lines(diff)] == kinds


def test_long_texts_keep_both_ends_and_say_what_is_left_out(tmp_path):
    text = f"start{'é' * 1_500_000}end"
    found = details(tmp_path, files_full_of(text), 1_000)
    for kept in (
        *found.logs.values(),
        found.checks[0].stdout,
        found.conversations["SUT conversation"][0].text,
    ):
        assert kept.startswith("start") and kept.endswith("end") and "omitted]" in kept and len(kept) < 1_100
    assert "[2,999,008 bytes omitted]" in found.logs["SUT stdout"]
    assert found.diff.endswith("[diff truncated: 3000010 bytes omitted]\n")


def test_a_long_conversation_keeps_its_first_and_last_turns(tmp_path):
    log = json.dumps({"turns": [{"role": "user", "text": str(number)} for number in range(1_000)]})
    turns = details(tmp_path, {"c0/sut.conversation.jsonl": log}, 2_000).conversations["SUT conversation"]
    assert [turn.text for turn in turns] == ["0", "1", "[996 turns omitted]", "998", "999"]


def test_an_artifact_that_changes_after_verifying_is_not_shown_even_in_part(tmp_path):
    chain, record = chained(tmp_path, scored(0), {"c0/sut.stdout.log": "a" * 5_000})
    (chain.folder / record.artifact_dir / "c0/sut.stdout.log").write_text("a" * 2_500 + "b" + "a" * 2_499)
    with pytest.raises(CodegenieError, match="changed after it was hashed"):
        read_details(chain, record, record.per_case[0].attempts[0], 100)


def test_a_lower_bound_is_never_rounded_up():
    assert [floored(bound) for bound in (0.6999, 0.7, 0.29, 1)] == ["0.69", "0.70", "0.29", "1.00"]
