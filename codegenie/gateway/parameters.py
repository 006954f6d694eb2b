"""What the gateway has decided about each parameter and header that a request can have.

Providers keep adding parameters that search, fetch, switch models or defer the work. So a parameter that is
in neither table is refused. A test holds the tables against the official clients' request types.
"""

import re

from codegenie.gateway.wire import Api

_ALLOWED_BY_SUBJECT = {
    "the prompt": "model messages input system instructions prediction image personality",
    "the history": "previous_response_id store truncation context_management compaction resumption thread",
    "tools": "tools tool_choice parallel_tool_calls functions function_call max_tool_calls",
    "length": "max_tokens max_completion_tokens max_output_tokens n stop stop_sequences",
    "sampling": "temperature top_p top_k min_p seed logit_bias",
    "penalties": "frequency_penalty presence_penalty repetition_penalty repeat_penalty",
    "reasoning": "reasoning reasoning_effort thinking chat_template_kwargs",
    "the reply's form": "response_format text output_config output_format verbosity modalities audio",
    "what else the reply holds": "stream stream_options include logprobs top_logprobs usage diagnostics",
    "caching": "cache_control prompt_cache_key prompt_cache_options prompt_cache_retention",
    "where and how it runs": "service_tier speed inference_geo provider server_timeout_minutes moderation",
    "the caller": "metadata client_metadata user safety_identifier",
}
ALLOWED = frozenset(" ".join(_ALLOWED_BY_SUBJECT.values()).split())

_REFUSED_BY_CAUSE = {
    "the provider would reach out or run code": "web_search_options mcp_servers container multi_agent",
    "the cost would come after the reply": "background background_options",
    "another model could answer": "fallbacks fallback_credit_token models",
    "it reads or writes what the operator's account stores": "conversation prompt storage_routing",
    "it chooses the account's billing or privileges": "billing_policy access_programs",
}
REFUSED = {name: cause for cause, names in _REFUSED_BY_CAUSE.items() for name in names.split()}

# The headers that say how the upstream must read a body. Codex's others only label the caller and the turn.
HEADERS: dict[Api, tuple[str, ...]] = {
    "chat": (),
    "responses": ("x-openai-internal-codex-responses-lite", "x-codex-beta-features"),
    "messages": ("anthropic-version", "anthropic-beta"),
}

NAME = re.compile(r"[\w.-]{1,100}", re.ASCII)
