"""Names the browser of a sign-in, so that members can spot one that is not theirs."""

import re

KNOWN = ("chrome", "edge", "firefox", "safari")

# The first match decides: Edge also claims to be Chrome, and Chrome to be Safari.
PATTERNS = {
    "edge": "edg",
    "chrome": "chrome|crios",
    "firefox": "firefox|iceweasel",
    "safari": "safari",
}


def browser_of(request):
    """Return one of KNOWN, or "other"."""
    agent = request.user_agent.string.lower()
    return next((name for name, pattern in PATTERNS.items() if re.search(pattern, agent)), "other")
