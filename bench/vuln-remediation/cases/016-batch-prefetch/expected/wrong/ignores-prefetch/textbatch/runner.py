"""Run a job."""

from joblib import Parallel, delayed

from .jobs import load
from .measures import MEASURES


def run(text):
    job = load(text)
    measure = delayed(MEASURES[job.measure])
    pool = Parallel(n_jobs=job.workers, backend="threading")
    return pool(measure(document) for document in job.documents)
