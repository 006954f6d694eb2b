from io import BytesIO

import pytest
from helpdesk import create_app
from helpdesk.tickets import Store

MULTIPART = "multipart/form-data"
URL_ENCODED = "application/x-www-form-urlencoded"


@pytest.fixture
def client():
    return create_app(Store()).test_client()


def submit(client, content_type=MULTIPART, **fields):
    form = {"email": "ada@shop.example", "message": "It hums.", **fields}
    return client.post("/tickets", data=form, content_type=content_type)


def read_back(client, created):
    assert created.status_code == 201
    return client.get(created.location).json


def test_busy_but_ordinary_form_is_accepted(client):
    tags = [f"tag-{number}" for number in range(40)]
    files = [(BytesIO(b"x" * number), f"{number}.txt") for number in range(20)]
    assert read_back(client, submit(client, tag=tags, attachment=files)) == {
        "email": "ada@shop.example",
        "message": "It hums.",
        "tags": tags,
        "attachments": [{"name": f"{number}.txt", "bytes": number} for number in range(20)],
    }


@pytest.mark.parametrize("content_type", [MULTIPART, URL_ENCODED])
def test_text_is_kept_as_it_was_written(client, content_type):
    message = "Grüße & 100% thanks\r\n--\r\nAda"
    ticket = read_back(client, submit(client, content_type, message=message, tag=["é", "é", ""]))
    assert (ticket["message"], ticket["tags"]) == (message, ["é", "é", ""])


@pytest.mark.parametrize("content_type", [MULTIPART, URL_ENCODED])
def test_long_message_is_kept_whole(client, content_type):
    created = submit(client, content_type, message="x" * 600_000)
    assert len(read_back(client, created)["message"]) == 600_000


def test_large_attachment_is_kept_whole(client):
    created = submit(client, attachment=(BytesIO(b"x" * 1_950_000), "photo.jpg"))
    assert read_back(client, created)["attachments"] == [{"name": "photo.jpg", "bytes": 1_950_000}]


def test_attachment_that_quotes_many_forms_is_one_part(client):
    log = b'--other\r\nContent-Disposition: form-data; name="tag"\r\n\r\nx\r\n' * 6000
    created = submit(client, attachment=(BytesIO(log), "requests.log"))
    assert read_back(client, created)["attachments"] == [{"name": "requests.log", "bytes": len(log)}]


def test_form_over_the_size_limit_is_refused(client):
    assert submit(client, attachment=(BytesIO(b"x" * 2_200_000), "film.mp4")).status_code == 413
    assert submit(client, URL_ENCODED, message="x" * 2_200_000).status_code == 413
