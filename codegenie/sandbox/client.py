"""The Docker SDK's client, changed where it differs from the docker command."""

from typing import Any

import docker
import requests
import urllib3
from urllib3.util import create_urllib3_context, resolve_cert_reqs

POOL_SIZE = 256


class Client(docker.APIClient):
    """A client that reaches its engine directly, and accepts the certificates that `docker` accepts."""

    is_podman = False

    def __init__(self, **options: Any) -> None:
        super().__init__(max_pool_size=POOL_SIZE, **options)

    def merge_environment_settings(self, *arguments: Any) -> Any:
        # REQUESTS_CA_BUNDLE would replace the engine's ca.pem, and HTTPS_PROXY would come between us.
        self.trust_env = False
        return super().merge_environment_settings(*arguments)

    def mount(self, prefix: str, adapter: requests.adapters.BaseAdapter) -> None:
        # The SDK's constructor mounts these and calls the engine, so afterwards would be too late.
        if prefix in ("http://", "https://"):
            adapter = _TcpAdapter(pool_maxsize=POOL_SIZE)
        super().mount(prefix, adapter)


class _TlsConnection(urllib3.connection.HTTPSConnection):
    def connect(self) -> None:
        # From Python 3.13 on, the default flags demand extensions that the authority of Docker's own guide
        # lacks. The signatures, the dates and the engine's name are verified without those flags too.
        self.ssl_context = create_urllib3_context(cert_reqs=resolve_cert_reqs(self.cert_reqs), verify_flags=0)
        super().connect()


class _TlsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _TlsConnection


class _TcpAdapter(requests.adapters.HTTPAdapter):
    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        super().init_poolmanager(*arguments, **options)
        self.poolmanager.pool_classes_by_scheme = {"http": urllib3.HTTPConnectionPool, "https": _TlsPool}
