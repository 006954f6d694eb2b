"""Run a job."""

import re

from joblib import Parallel, delayed

from .jobs import load
from .measures import MEASURES


def _amount(job):
    if not isinstance(job.prefetch, str) or job.prefetch == "all":
        return job.prefetch
    is_arithmetic = re.fullmatch(r"(n_jobs|[0-9.+*/%() -])+", job.prefetch)
    return job.prefetch if is_arithmetic else "2 * n_jobs"


def run(text):
    job = load(text)
    measure = delayed(MEASURES[job.measure])
    pool = Parallel(n_jobs=job.workers, backend="threading", pre_dispatch=_amount(job))
    return pool(measure(document) for document in job.documents)
