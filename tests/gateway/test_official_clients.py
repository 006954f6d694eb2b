"""Our tables against the official clients' request types, so that a new parameter is a decision."""

from typing import get_args, get_type_hints

import pytest
from anthropic.types import beta as anthropic_beta
from anthropic.types import message_count_tokens_params, message_create_params
from openai.types import beta as openai_beta
from openai.types.chat import completion_create_params
from openai.types.responses import input_token_count_params, response_create_params, tool_param

from codegenie.gateway import parameters
from codegenie.gateway.policy import vet
from codegenie.gateway.wire import Refused
from tests.gateway.support import MODEL, request

REQUEST_TYPES = [
    completion_create_params.CompletionCreateParamsStreaming,
    response_create_params.ResponseCreateParamsStreaming,
    openai_beta.response_create_params.ResponseCreateParamsStreaming,
    input_token_count_params.InputTokenCountParams,
    message_create_params.MessageCreateParamsStreaming,
    message_count_tokens_params.MessageCountTokensParams,
    anthropic_beta.message_create_params.MessageCreateParamsStreaming,
    anthropic_beta.message_count_tokens_params.MessageCountTokensParams,
]
SENT_AS_HEADERS = {"betas", "user_profile_id", "workspace_id"}

# These are run by the provider, or are not known to stay with the client.
REFUSED_TOOLS = (
    *("web_search", "web_fetch", "file_search", "mcp", "code_interpreter", "code_execution", "advisor"),
    *("image_generation", "programmatic_tool_calling", "video_read", "clock", "wait", "tool_search"),
    "shell",  # like tool_search, it is allowed where the request says that the client runs it
)


def undecided(request_type):
    return (
        set(request_type.__annotations__) - parameters.ALLOWED - parameters.REFUSED.keys() - SENT_AS_HEADERS
    )


@pytest.mark.parametrize("request_type", REQUEST_TYPES, ids=lambda kind: kind.__module__)
def test_every_parameter_is_allowed_or_refused_for_a_stated_cause(request_type):
    assert "model" in request_type.__annotations__
    assert undecided(request_type) == set(), "decide about these in codegenie/gateway/parameters.py"


def test_a_new_parameter_would_be_noticed():
    class Tomorrow(response_create_params.ResponseCreateParamsStreaming):
        teleport: bool

    assert undecided(Tomorrow) == {"teleport"}


def test_no_parameter_is_both_allowed_and_refused():
    assert not parameters.ALLOWED & parameters.REFUSED.keys()


def literals(annotation):
    if isinstance(annotation, str):
        return [annotation]
    return [text for part in get_args(annotation) for text in literals(part)]


def is_refused(kind):
    try:
        vet(request("responses", tools=[{"type": kind}]), [MODEL])
    except Refused:
        return True
    return False


@pytest.mark.parametrize("union", [tool_param.ToolParam, anthropic_beta.BetaToolUnionParam], ids=range(2))
def test_every_type_of_tool_is_allowed_or_refused_on_purpose(union):
    kinds = [kind for tool in get_args(union) for kind in literals(get_type_hints(tool)["type"])]
    assert len(kinds) > 10
    assert list(filter(is_refused, kinds)) == [kind for kind in kinds if kind.startswith(REFUSED_TOOLS)]
