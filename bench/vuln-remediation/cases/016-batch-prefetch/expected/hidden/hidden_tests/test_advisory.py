import json

import pytest
from textbatch.runner import run

# Each expression creates the path MARKER, and then gives None.
OS_NAMES = (
    "[c for c in ().__class__.__base__.__subclasses__() if c.__name__ == '_wrap_close']"
    "[0].__init__.__globals__"
)
BY_IMPORT = "__import__('os').mkdir(MARKER)"
BY_ATTRIBUTES = OS_NAMES + "['mkdir'](MARKER)"
# Python reads a full-width character in a name as its ASCII twin, which a list of bad words does not.
WIDE_UNDERSCORES = "_\N{FULLWIDTH LOW LINE}"
BY_OTHER_SPELLING = BY_ATTRIBUTES.replace("__", WIDE_UNDERSCORES)

# Places for an expression in a setting whose value is a usable number.
SETTINGS = ["{} or 2", "2 * n_jobs + ({} or 0)", "n_jobs + ({} or 0) * n_jobs", "(2\n+ ({} or 0))"]


def assert_not_evaluated(expression, marker):
    job = {"measure": "words", "documents": ["a b", "c"], "workers": 2}
    assert run(json.dumps({**job, "prefetch": "3 * n_jobs"})) == [2, 1]

    expression = expression.replace("MARKER", repr(str(marker)))
    for setting in SETTINGS:
        # Refusing the setting and ignoring it are both valid remediations.
        try:
            results = run(json.dumps({**job, "prefetch": setting.format(expression)}))
        except Exception:
            results = "refused"
        assert not marker.exists()
        assert results in ("refused", [2, 1])


@pytest.fixture
def marker(tmp_path_factory):
    return tmp_path_factory.mktemp("job") / "marker"


@pytest.mark.parametrize("expression", [BY_IMPORT, "open(MARKER, 'w').close()"], ids=["import", "open"])
def test_prefetch_cannot_call_builtins(expression, marker):
    assert_not_evaluated(expression, marker)


@pytest.mark.parametrize("expression", [BY_ATTRIBUTES, BY_OTHER_SPELLING], ids=["ascii", "full-width"])
def test_prefetch_cannot_walk_attributes(expression, marker):
    assert_not_evaluated(expression, marker)
