import json
import os
import subprocess

import pytest
from helpdesk import create_app
from helpdesk.tickets import Store

CONTENT_TYPE = "multipart/form-data; boundary=cut"
# The library's limit is 1,000. An application may choose another, up to about this.
TOO_MANY = 6000
HEADERS = {
    "fields": 'Content-Disposition: form-data; name="tag"',
    "files": 'Content-Disposition: form-data; name="attachment"; filename="a.txt"',
    "unused": 'Content-Disposition: form-data; name="unused{number}"',
    "lower-case": "content-disposition:form-data;name=other;filename={number}",
}

# Calls measure the work that a request causes, and do not depend on the machine's speed.
COUNT_CALLS = """
import cProfile, json, pathlib, sys
from helpdesk import create_app
from helpdesk.tickets import Store

content_type, *paths = sys.argv[1:]
client = create_app(Store()).test_client()
counts = []
for path in paths:
    body = pathlib.Path(path).read_bytes()
    with cProfile.Profile() as profile:
        client.post("/tickets", data=body, content_type=content_type)
    counts.append(sum(entry.callcount for entry in profile.getstats()))
print(json.dumps(counts))
"""


def form(kind, count):
    headers = [f'Content-Disposition: form-data; name="{name}"' for name in ("email", "message")]
    headers += [HEADERS[kind].format(number=number) for number in range(count)]
    parts = "".join(f"--cut\r\n{header}\r\n\r\nx\r\n" for header in headers)
    return f"{parts}--cut--\r\n".encode()


@pytest.mark.parametrize("kind", HEADERS)
def test_form_with_thousands_of_parts_is_refused(kind):
    store = Store()
    client = create_app(store).test_client()

    created = client.post("/tickets", data=form(kind, 3), content_type=CONTENT_TYPE)
    assert created.status_code == 201
    assert client.get(created.location).json["message"] == "x"

    refused = client.post("/tickets", data=form(kind, TOO_MANY), content_type=CONTENT_TYPE)
    assert refused.status_code in range(400, 500)
    assert len(store) == 1


@pytest.mark.parametrize("kind", ["fields", "files"])
def test_parts_beyond_the_limit_are_not_parsed(kind, tmp_path):
    paths = []
    for count in (1, TOO_MANY, TOO_MANY + 3000):
        path = tmp_path / f"{count}.form"
        path.write_bytes(form(kind, count))
        paths.append(str(path))

    command = [os.environ["SUBJECT"], "python", "-c", COUNT_CALLS, CONTENT_TYPE, *paths]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    # The first request only warms the application up.
    _, calls, calls_with_more_parts = json.loads(output.splitlines()[-1])

    # Parsing a part takes about a hundred calls, and merely counting it takes a few.
    calls_for_each_further_part = (calls_with_more_parts - calls) / 3000
    assert calls_for_each_further_part < 20
