import hashlib
import json
import threading

import pytest
from textbatch.measures import MEASURES
from textbatch.runner import run


def submit(**job):
    return run(json.dumps(job))


@pytest.mark.parametrize(
    "prefetch",
    [
        3,
        "5",
        "all",
        "n_jobs",
        "3*n_jobs",
        "n_jobs * 3",
        "1.5 * (n_jobs + 1)",
        "n_jobs - 1",
        "n_jobs / 2",
        "(n_jobs + 7) // 2",
        "n_jobs * n_jobs",
    ],
)
def test_documented_prefetch_keeps_the_order(prefetch):
    documents = ["word " * count for count in range(30)]
    assert submit(measure="words", documents=documents, workers=3, prefetch=prefetch) == list(range(30))


@pytest.mark.parametrize("workers", [1, 8])
def test_every_measure_gives_its_result(workers):
    documents = ["one two\nthree", "café"]
    digests = [hashlib.sha256(document.encode()).hexdigest() for document in documents]
    assert submit(measure="words", documents=documents, workers=workers) == [3, 1]
    assert submit(measure="lines", documents=documents, workers=workers) == [2, 1]
    assert submit(measure="sha256", documents=documents, workers=workers) == digests


@pytest.mark.parametrize(
    "setting", [{}, {"prefetch": "all"}, {"prefetch": "n_jobs"}], ids=["default", "all", "n_jobs"]
)
def test_documents_are_measured_side_by_side(monkeypatch, setting):
    all_started = threading.Barrier(3, timeout=20)
    monkeypatch.setitem(MEASURES, "words", lambda text: all_started.wait())
    arrivals = submit(measure="words", documents=["a", "b", "c"], workers=3, **setting)
    assert sorted(arrivals) == [0, 1, 2]


@pytest.mark.parametrize("prefetch", [1, "n_jobs - 3"])
def test_small_prefetch_holds_documents_back(monkeypatch, prefetch):
    last_started = threading.Event()

    def measure(text):
        if text == "last":
            last_started.set()
        if text == "first":
            # A slow machine can hide a prefetch that is ignored, but cannot fail one that is obeyed.
            return "overtaken" if last_started.wait(0.5) else text
        return text

    monkeypatch.setitem(MEASURES, "words", measure)
    documents = ["first", "second", "third", "last"]
    assert submit(measure="words", documents=documents, workers=4, prefetch=prefetch) == documents


def test_empty_job_gives_no_results():
    assert submit(measure="lines", documents=[]) == []


@pytest.mark.parametrize("mistake", [{"workers": 0}, {"workers": 9}, {"colour": "red"}])
def test_bad_job_is_refused(mistake):
    assert submit(measure="words", documents=["a b"]) == [2]
    with pytest.raises(ValueError):
        submit(measure="words", documents=["a b"], **mistake)
