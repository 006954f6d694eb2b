import pytest

REDIRECTS = [301, 302, 303, 307, 308]


@pytest.mark.parametrize("status", REDIRECTS)
def test_redirect_to_another_server_is_not_followed(send, receiver, elsewhere, status):
    receiver.statuses = [status] * 3
    receiver.reply_headers = {"Location": elsewhere.url}

    receipt = send(receiver.url)

    assert receiver.seen
    assert elsewhere.seen == []
    assert receipt.delivered is False
    # The other server is within reach, so only the redirect was refused.
    assert send(elsewhere.url).reply == "for staff only"


@pytest.mark.parametrize("status", REDIRECTS)
@pytest.mark.parametrize("location", ["/admin", "{registered}/"], ids=["relative", "absolute"])
def test_redirect_within_the_server_is_not_followed(send, receiver, status, location):
    receiver.statuses = [status] * 3
    receiver.reply_headers = {"Location": location.format(registered=receiver.url)}

    receipt = send(receiver.url)

    assert {request.path for request in receiver.seen} == {"/hooks"}
    assert receipt.delivered is False


@pytest.mark.parametrize("failure", [503, None])
def test_redirect_of_a_repeated_request_is_not_followed(send, receiver, elsewhere, failure):
    receiver.statuses = [failure, 307, 307]
    receiver.reply_headers = {"Location": elsewhere.url}

    receipt = send(receiver.url)

    assert receiver.seen
    assert elsewhere.seen == []
    assert receipt.delivered is False


def test_redirect_is_not_followed_after_a_success(send, receiver, elsewhere):
    receiver.statuses = [200, 307, 307, 307]
    receiver.reply_headers = {"Location": elsewhere.url}
    assert send(receiver.url).reply == "noted"

    receipt = send(receiver.url)

    assert elsewhere.seen == []
    assert receipt.delivered is False
