"""Certificates for an engine and its client, and a TLS listener in front of the usual engine."""

import asyncio
import ssl
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from codegenie.sandbox.engine import connect

LOOPBACK = "127.0.0.1"
PEM = serialization.Encoding.PEM


@dataclass(frozen=True)
class Endpoint:
    """An engine on a loopback port, and the folder of its certificates."""

    port: int
    folder: Path

    @property
    def address(self):
        return f"tcp://{LOOPBACK}:{self.port}"

    @property
    def tls_env(self):
        return {"DOCKER_HOST": self.address, "DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": str(self.folder)}


def write_certificates(folder, server_name=None):
    """A new authority's ca.pem, the client's cert.pem and key.pem, and server.pem with server-key.pem.

    Like the authority of Docker's own guide, this one has no key usage extension.
    """
    authority, client, server = (ec.generate_private_key(ec.SECP256R1()) for _ in range(3))
    name = x509.DNSName(server_name) if server_name else x509.IPAddress(ip_address(LOOPBACK))
    files = {
        "ca.pem": _certify("ca", authority, authority, x509.BasicConstraints(True, None)),
        "cert.pem": _certify("client", client, authority),
        "server.pem": _certify("server", server, authority, x509.SubjectAlternativeName([name])),
    }
    for file, key in (("key.pem", client), ("server-key.pem", server)):
        files[file] = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    for file, content in files.items():
        Path(folder, file).write_bytes(content)


def _certify(subject, key, authority, *critical):
    issuer, owner = (x509.Name.from_rfc4514_string(f"CN={name}") for name in ("ca", subject))
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(
        issuer, owner, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    for extension in (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key()),
        *critical,
    ):
        builder = builder.add_extension(extension, critical=extension in critical)
    return builder.sign(authority, hashes.SHA256()).public_bytes(PEM)


@contextmanager
def tls_listener(folder, server_name=None):
    """Yields the Endpoint of a listener that passes clients with our certificate on to the usual engine."""
    write_certificates(folder, server_name)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
    context.load_cert_chain(folder / "server.pem", folder / "server-key.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # as an engine does
    with closing(connect()[0]) as api:
        engine_socket = api._custom_adapter.socket_path

    async def serve(from_client, to_client):
        from_engine, to_engine = await asyncio.open_unix_connection(engine_socket)
        await asyncio.gather(_pump(from_client, to_engine), _pump(from_engine, to_client))

    with asyncio.Runner() as runner:
        server = runner.run(asyncio.start_server(serve, LOOPBACK, 0, ssl=context))
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield Endpoint(server.sockets[0].getsockname()[1], folder)
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()


async def _pump(reader, writer):
    with closing(writer), suppress(OSError, asyncio.CancelledError):
        while data := await reader.read(2**18):
            writer.write(data)
            await writer.drain()
