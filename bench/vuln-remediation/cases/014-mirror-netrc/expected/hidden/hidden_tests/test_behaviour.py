import pytest


def logins(server):
    return [request.login for request in server.seen]


@pytest.mark.parametrize("path", ["/fw", "/@scope/fw@1.2", "/fw?from=me:you@shop.example"])
def test_netrc_credentials_reach_their_own_host(fetch, vault, folder, path):
    assert fetch(f"http://{vault.host}{path}") == ["fetched"]

    request = vault.seen[-1]
    assert (request.path, request.login) == (path, "mirror:marker")
    assert request.headers["User-Agent"] == "mirrorsync/1.2"
    assert (folder / "0.bin").read_bytes() == b"firmware"


def test_netrc_is_found_in_the_home_folder(fetch, vault, netrc, monkeypatch):
    monkeypatch.delenv("NETRC")
    monkeypatch.setenv("HOME", str(netrc.parent))

    assert fetch(f"http://{vault.host}/fw") == ["fetched"]
    assert logins(vault)[-1] == "mirror:marker"


def test_netrc_is_optional(fetch, vault, netrc):
    netrc.unlink()

    assert fetch(f"http://{vault.host}/fw") == ["fetched"]
    assert logins(vault) == [""]


@pytest.mark.parametrize(
    ("written", "sent"),
    [("acme:letmein", "acme:letmein"), ("me%40acme:a%2Fb%3Ac", "me@acme:a/b:c"), ("token:", "token:")],
)
def test_credentials_in_the_address_are_used(fetch, stranger, written, sent):
    assert fetch(f"http://{written}@{stranger.host}/fw") == ["fetched"]
    assert logins(stranger)[-1] == sent


def test_credentials_are_not_carried_to_the_next_file(fetch, vault, stranger):
    outcomes = fetch(
        f"http://acme:letmein@{stranger.host}/a", f"http://{vault.host}/b", f"http://{stranger.host}/c"
    )

    assert outcomes == ["fetched"] * 3
    assert logins(vault)[-1] == "mirror:marker"
    assert logins(stranger)[-1] == ""


def test_redirect_to_a_private_host_gets_its_credentials(fetch, vault, stranger):
    stranger.answers["/fw"] = (302, f"http://{vault.host}/moved")

    assert fetch(f"http://{stranger.host}/fw") == ["fetched"]
    assert logins(vault)[-1] == "mirror:marker"


def test_redirect_from_a_private_host_drops_its_credentials(fetch, vault, stranger):
    vault.answers["/fw"] = (302, f"http://{stranger.host}/moved")

    assert fetch(f"http://{vault.host}/fw") == ["fetched"]
    assert logins(stranger) == [""]


def test_proxy_from_the_environment_is_used(fetch, vault, stranger, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://{stranger.host}")

    assert fetch(f"http://{vault.host}/fw") == ["fetched"]
    assert [request.path for request in stranger.seen] == [f"http://{vault.host}/fw"]


@pytest.mark.parametrize("status", [401, 404, 500, None])
def test_unavailable_file_does_not_stop_the_rest(fetch, vault, folder, status):
    vault.answers["/a"] = (status, None)

    assert fetch(f"http://{vault.host}/a", f"http://{vault.host}/b") == ["unavailable", "fetched"]
    assert [path.name for path in folder.iterdir()] == ["1.bin"]


def test_stale_file_is_replaced_only_by_a_sound_one(fetch, vault, folder):
    address = f"http://{vault.host}/fw"
    target = folder / "0.bin"
    target.write_bytes(b"stale")

    assert fetch(address, digest="0" * 64) == ["corrupt"]
    assert target.read_bytes() == b"stale"
    assert fetch(address) == ["fetched"]
    assert target.read_bytes() == b"firmware"
    assert fetch(address) == ["current"]
