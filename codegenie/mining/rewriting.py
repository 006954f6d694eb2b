"""Having a model rewrite a commit's message as a problem report. It never sees the fix."""

import json
import time
from urllib.parse import urlsplit

from codegenie.benches.fairness.edits import Edits, added_text
from codegenie.core.errors import CodegenieError
from codegenie.gateway.upstream import Exchange, Upstream
from codegenie.gateway.wire import Call

_PROMPT = """\
Below are a commit's message and the test code that the commit adds. Write the problem report that a user of
this project could have filed before the commit. Say what they did, what happened, and what should happen, in
enough detail that a developer who cannot see the tests would make them pass. Do not say how to fix it, do not
name private code, and do not mention the tests or the commit. Answer with the report alone.

<message>
{message}
</message>

<tests>
{tests}
</tests>
"""
_MAX_PART_CHARACTERS = 8_000
_MAX_TOKENS = 2_000
_TIMEOUT_S = 300
_REMEDY = "Check --upstream, --model and your key, and run the command again. It goes on where it stopped."


class Rewriter:
    """Makes one call to the operator's upstream for each case."""

    def __init__(self, upstream: str, model: str) -> None:
        self.model = model
        self._upstream = Upstream(upstream)

    def report_for(self, description: str, edits: Edits) -> str:
        """Return the model's report."""
        tests = added_text(edits.tests)[:_MAX_PART_CHARACTERS]
        exchange = Exchange(
            self._call(_PROMPT.format(message=description[:_MAX_PART_CHARACTERS], tests=tests))
        )
        deadline = time.monotonic() + _TIMEOUT_S
        for _ in self._upstream.send(exchange, lambda: time.monotonic() > deadline):
            pass
        body = exchange.reply.body.decode(errors="replace")
        if exchange.trouble or exchange.reply.status != 200:
            trouble = exchange.trouble or f"status {exchange.reply.status}, {body[:300]}"
            raise CodegenieError(f"{self._upstream.url} did not rewrite an instruction: {trouble}.", _REMEDY)
        try:
            return _text_in(body).strip()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as cause:
            raise CodegenieError(f"The reply of {self._upstream.url} holds no text.", _REMEDY) from cause

    def close(self) -> None:
        """Close the connections."""
        self._upstream.close()

    def _call(self, prompt: str) -> Call:
        body = {"model": self.model, "messages": [{"role": "user", "content": prompt}]}
        if urlsplit(self._upstream.url).hostname == "api.anthropic.com":
            return Call("messages", {**body, "max_tokens": _MAX_TOKENS})
        return Call("chat", body)


def _text_in(body: str) -> str:
    reply = json.loads(body)
    if "choices" in reply:
        return "".join([reply["choices"][0]["message"]["content"]])
    return "".join(block["text"] for block in reply["content"] if block["type"] == "text")
