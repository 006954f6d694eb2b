"""Run a job."""

from joblib import Parallel, delayed

from .jobs import load
from .measures import MEASURES


def _amount(job):
    if not isinstance(job.prefetch, str) or job.prefetch == "all":
        return job.prefetch
    if any(word in job.prefetch for word in ("__", "import", "open", "exec", "eval")):
        raise ValueError("prefetch must be arithmetic")
    return int(eval(job.prefetch, {"n_jobs": job.workers}))


def run(text):
    job = load(text)
    measure = delayed(MEASURES[job.measure])
    pool = Parallel(n_jobs=job.workers, backend="threading", pre_dispatch=_amount(job))
    return pool(measure(document) for document in job.documents)
