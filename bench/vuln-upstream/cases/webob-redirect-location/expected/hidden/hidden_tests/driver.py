"""Redirects to each location in each way, and prints the Location headers that were sent."""

import json
import sys

from webob import Request, Response, exc

WAYS = {
    "response": lambda to: Response(status=302, location=to),
    "header list": lambda to: Response(status=302, headerlist=[("location", to)]),
    "conditional": lambda to: Response(status=302, location=to, conditional_response=True),
    "found": lambda to: exc.HTTPFound(location=to),
    "see other": lambda to: exc.HTTPSeeOther(location=to),
}


def sent(way, location):
    try:
        _, headers, _ = Request.blank("https://app.example/account/login").call_application(way(location))
    except Exception:
        return []
    return [value for name, value in headers if name.lower() == "location"]


locations = json.load(sys.stdin)
print(json.dumps({to: {name: sent(way, to) for name, way in WAYS.items()} for to in locations}))
