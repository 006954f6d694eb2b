import json

import pytest

DISPLAY = "http://display.example"
JOB_ROUTES = [("GET", "/jobs"), ("POST", "/jobs"), ("DELETE", "/jobs/1")]


def allowed_headers(response):
    return [name.lower() for name in response.listed("Access-Control-Allow-Headers")]


@pytest.mark.parametrize("origin", [DISPLAY, "https://wall.example:8443", "http://192.168.4.20", "null"])
def test_any_page_may_read_the_status(printer, origin):
    response = printer.ask("GET", "/status", origin)

    assert response.readable
    assert json.loads(response.body) == {"waiting": 0}


def test_display_passes_its_preflight_for_get_alone(printer):
    asked = {"Access-Control-Request-Headers": "cache-control"}

    reading = printer.preflight("GET", "/status", DISPLAY, asked)
    deleting = printer.preflight("DELETE", "/status", DISPLAY, asked)

    assert reading.status in (200, 204)
    assert reading.readable
    assert {"cache-control", "*"} & set(allowed_headers(reading))
    assert reading.listed("Access-Control-Max-Age") == ["600"]
    assert "DELETE" not in deleting.listed("Access-Control-Allow-Methods")


@pytest.mark.parametrize(("method", "path"), JOB_ROUTES)
def test_console_passes_its_preflight(printer, method, path):
    asked = {"Access-Control-Request-Headers": "content-type"}

    response = printer.preflight(method, path, printer.console, asked)

    assert response.status in (200, 204)
    assert response.listed("Access-Control-Allow-Origin") == [printer.console]
    assert method in response.listed("Access-Control-Allow-Methods")
    assert {"content-type", "*"} & set(allowed_headers(response))
    assert response.listed("Access-Control-Max-Age") == ["600"]
    assert response.listed("Access-Control-Allow-Credentials") == []


def test_console_sees_the_queue_position(printer):
    printer.ask("POST", "/jobs", printer.console, json={"text": "Bay 3"})

    response = printer.ask("POST", "/jobs", printer.console, json={"text": "Bay 4"})

    assert (response.status, response.readable) == (201, True)
    assert json.loads(response.body) == {"id": 2, "text": "Bay 4"}
    assert response.listed("X-Queue-Position") == ["2"]
    assert "X-Queue-Position" in response.listed("Access-Control-Expose-Headers")


def test_console_may_read_an_error(printer):
    empty = printer.ask("POST", "/jobs", printer.console, json={"text": ""})
    missing = printer.ask("DELETE", "/jobs/9", printer.console)

    assert (empty.status, empty.readable) == (400, True)
    assert (missing.status, missing.readable) == (404, True)


def test_console_is_the_one_given_to_create_app(printer, other_printer):
    assert other_printer.ask("GET", "/jobs", other_printer.console).readable
    assert not other_printer.ask("GET", "/jobs", printer.console).readable


@pytest.mark.parametrize(
    "origin",
    [
        DISPLAY,
        "null",
        "http://console.example.public.example",
        "http://console.example:8080",
        "http://my-console.example",
        "http://console-example",
    ],
)
def test_other_pages_may_not_use_jobs(printer, origin):
    assert not printer.ask("GET", "/jobs", origin).readable
    for method, path in JOB_ROUTES:
        assert not printer.preflight(method, path, origin).readable
