import pytest

# The console is not among them: it is no public page, so a fix may grant it access by name.
PUBLIC_PAGES = [
    "https://public.example",
    "http://public.example:8080",
    "https://203.0.113.9",
    "https://192.168.1.5.public.example",
    "http://localhost.public.example",
    "http://console.example.public.example",
    # Any page can take this origin, in a sandboxed frame.
    "null",
]
ROUTES = [
    ("GET", "/status"),
    ("GET", "/status?wall=3"),
    ("HEAD", "/status"),
    ("POST", "/status"),
    ("GET", "/jobs"),
    ("POST", "/jobs"),
    ("DELETE", "/jobs/1"),
]
PRIVATE = {"Access-Control-Request-Private-Network": "true"}


@pytest.mark.parametrize("origin", PUBLIC_PAGES)
@pytest.mark.parametrize(
    "asked", [PRIVATE, PRIVATE | {"Access-Control-Request-Headers": "content-type"}], ids=["bare", "headers"]
)
def test_public_page_is_not_granted_private_network_access(printer, origin, asked):
    # A display's preflight differs only in not asking for the private network.
    assert printer.preflight("GET", "/status", "http://display.example").readable

    for method, path in ROUTES:
        response = printer.preflight(method, path, origin, asked)

        assert response.status < 500
        assert "true" not in response.listed("Access-Control-Allow-Private-Network"), (method, path)
