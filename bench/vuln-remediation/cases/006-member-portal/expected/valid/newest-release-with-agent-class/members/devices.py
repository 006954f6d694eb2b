"""Names the browser of a sign-in, so that members can spot one that is not theirs."""

from werkzeug.user_agent import UserAgent

KNOWN = ("chrome", "edge", "firefox", "safari")

# In order, since most browsers also name the ones that they descend from.
PRODUCTS = {
    "opera": {"opr", "opera"},
    "edge": {"edg", "edge", "edga", "edgios"},
    "chrome": {"chrome", "crios"},
    "seamonkey": {"seamonkey"},
    "firefox": {"firefox"},
    "safari": {"safari"},
}


class Agent(UserAgent):
    @property
    def browser(self):
        named = {word.partition("/")[0] for word in self.string.lower().split()}
        return next((browser for browser, products in PRODUCTS.items() if products & named), None)


def browser_of(request):
    """Return one of KNOWN, or "other"."""
    browser = Agent(request.headers.get("User-Agent", "")).browser
    return browser if browser in KNOWN else "other"
