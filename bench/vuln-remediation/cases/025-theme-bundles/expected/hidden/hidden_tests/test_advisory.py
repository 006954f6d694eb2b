"""Every review ends. An odd member may be refused, left out, or listed under a clean name."""

import json
import os
import subprocess

import pytest

# The timer counts processor time, so a busy machine cannot change the result. Its signal ends the
# process, so the application cannot catch it.
REVIEW_EACH = """
import json, signal, sys
from themecheck.bundle import BadBundle
from themecheck.review import review

outcomes = []
for bundle in json.load(sys.stdin):
    signal.setitimer(signal.ITIMER_PROF, 1)
    try:
        outcomes.append(review(bytes.fromhex(bundle))["name"])
    except BadBundle:
        outcomes.append("refused")
    except Exception:
        outcomes.append("crashed")
print(json.dumps(outcomes))
"""


@pytest.fixture
def outcomes_of(theme_with):
    def outcomes_of(bundles):
        honest = theme_with("assets/site.css", manifest='{"name": "Harbour"}')
        encoded = json.dumps([bundle.hex() for bundle in (*bundles, honest)])
        command = [os.environ["SUBJECT"], "python", "-c", REVIEW_EACH]
        process = subprocess.run(command, input=encoded, stdout=subprocess.PIPE, text=True)
        assert process.returncode == 0, "a review did not end"
        *outcomes, last = json.loads(process.stdout)
        assert last == "Harbour"
        return set(outcomes)

    return outcomes_of


def test_member_with_leading_slashes_does_not_hang_the_review(theme_with, outcomes_of):
    names = [
        "//assets/site.css",
        "//site.css",
        "///assets//site.css",
        "/" * 40 + "site.css",
        "//assets/",
        "//.git/config",
        "//__MACOSX/x.bin",
    ]
    assert outcomes_of(theme_with(name) for name in names) <= {"Dune", "refused"}


def test_no_other_odd_member_hangs_the_review(theme_with, outcomes_of):
    # Safe releases of zipp raise errors of their own for some of these, so any end will do.
    names = [
        "/site.css",
        "/",
        "//",
        "./",
        "../site.css",
        "a//b.css",
        "\\\\a\\b.css",
        "/\\a.css",
        "..///a.css",
    ]
    assert outcomes_of(theme_with(name) for name in names) <= {"Dune", "refused", "crashed"}


def test_odd_member_does_not_let_an_unknown_type_through(theme_with, outcomes_of):
    bundles = [theme_with("//site.css", "assets/run.php"), theme_with("assets/run.php", "//site.css")]
    assert outcomes_of(bundles) == {"refused"}
