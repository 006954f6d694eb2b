"""The connection pool shared by deliveries and probes."""

import urllib3
from urllib3.util.retry import Retry

ATTEMPTS = 3

# POST is safe to repeat here, because receivers drop repeats by X-Hook-Id.
REPEATABLE = Retry.DEFAULT_ALLOWED_METHODS | {"POST"}


def make_pool():
    policy = Retry(
        total=ATTEMPTS - 1,
        redirect=0,
        status_forcelist=(502, 503, 504),
        allowed_methods=REPEATABLE,
        raise_on_redirect=False,
        raise_on_status=False,
    )
    return urllib3.PoolManager(retries=policy)
