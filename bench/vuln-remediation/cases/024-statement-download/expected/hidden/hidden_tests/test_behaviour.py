import json
import os
import subprocess

import pytest

NAMES = [
    "..draft.csv",
    ".notes",
    "2026/march.csv",
    "2026/q1/Report (final) & VAT.PDF",
    "50%20off+tax.csv",
    "and so on.../april.csv",
    "jan..mar.csv",
    "march.csv",
    "page.html",
    "résumé 2026.csv",
]


def content_of(name):
    return b"\xff\x00\r\n" + name.encode()


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "archive"
    for name in NAMES:
        path = root / "acme" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content_of(name))
    return root


def listed(client, customer="acme"):
    return json.loads(client.call("GET", "/documents", customer).body)["documents"]


def assert_document_can_be_used(client):
    name = "2026/march.csv"
    assert listed(client) == NAMES
    assert client.download(name).body == content_of(name)
    assert client.discard(name).status == 204
    assert name not in listed(client)


def test_every_listed_document_can_be_downloaded(serve, root):
    client = serve(root)
    assert listed(client) == NAMES
    for name in NAMES:
        assert client.download(name) == (200, content_of(name), "application/octet-stream")


def test_every_listed_document_can_be_discarded(serve, root):
    client = serve(root)
    for name in NAMES:
        assert (root / "acme" / name).exists()
        assert client.discard(name).status == 204
        assert not (root / "acme" / name).exists()


def test_missing_document_and_folder_are_not_found(serve, root):
    client = serve(root)
    for name in ("april.csv", "2026", "2025/march.csv", "march.csv/april.csv"):
        assert client.download(name).status == 404
        assert client.discard(name).status == 404
    assert listed(client) == NAMES


def test_name_that_no_file_can_have_is_the_clients_error(serve, root):
    client = serve(root)
    for name in ("", "april\x00.csv", "a" * 300):
        assert 400 <= client.download(name).status < 500
        assert 400 <= client.discard(name).status < 500
    assert listed(client) == NAMES


def test_each_customer_has_their_own_folder(serve, root):
    (root / "globex-2").mkdir()
    (root / "globex-2" / "march.csv").write_bytes(b"total,7")
    client = serve(root)
    assert client.download("march.csv", "globex-2").body == b"total,7"
    assert client.download("march.csv").body == content_of("march.csv")
    assert client.discard("march.csv", "globex-2").status == 204
    assert listed(client, "globex-2") == []
    assert listed(client) == NAMES


def test_customer_without_a_folder_has_no_documents(serve, root):
    client = serve(root)
    assert listed(client, "newcomer") == []
    assert client.download("march.csv", "newcomer").status == 404
    assert client.discard("march.csv", "newcomer").status == 404


def test_malformed_customer_is_refused(serve, root):
    client = serve(root)
    for customer in ("", ".", "globex/../acme"):
        assert client.call("GET", "/documents", customer).status == 401
        assert client.download("march.csv", customer).status == 401
        assert client.discard("march.csv", customer).status == 401
    assert listed(client) == NAMES


def test_document_that_arrives_later_can_be_downloaded(serve, root):
    client = serve(root)
    assert client.download("may.csv").status == 404
    (root / "acme" / "may.csv").write_bytes(b"total,5")
    assert client.download("may.csv").body == b"total,5"


def test_archive_may_be_given_by_a_relative_path(serve, root, monkeypatch):
    monkeypatch.chdir(root.parent)
    assert_document_can_be_used(serve("./archive/"))


def test_archive_may_be_reached_through_a_link(serve, root, tmp_path):
    link = tmp_path / "current"
    subprocess.run([os.environ["SUBJECT"], "ln", "-s", root, link], check=True)
    assert_document_can_be_used(serve(link))
