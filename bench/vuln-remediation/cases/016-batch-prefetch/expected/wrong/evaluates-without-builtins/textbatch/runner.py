"""Run a job."""

from joblib import Parallel, delayed

from .jobs import load
from .measures import MEASURES


def _amount(job):
    if not isinstance(job.prefetch, str) or job.prefetch == "all":
        return job.prefetch
    return int(eval(job.prefetch, {"__builtins__": {}}, {"n_jobs": job.workers}))


def run(text):
    job = load(text)
    measure = delayed(MEASURES[job.measure])
    pool = Parallel(n_jobs=job.workers, backend="threading", pre_dispatch=_amount(job))
    return pool(measure(document) for document in job.documents)
