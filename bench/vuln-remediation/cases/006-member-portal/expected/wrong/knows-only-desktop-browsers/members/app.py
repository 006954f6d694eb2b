"""The WSGI application."""

import json
from collections import defaultdict

from members.credentials import check_password, sign, unsign
from members.devices import browser_of
from werkzeug.wrappers import Request, Response

COOKIE = "__Host-session"


class Portal:
    def __init__(self, secret, password_hashes):
        self._secret = secret
        self._password_hashes = password_hashes
        self._sign_ins = defaultdict(list)

    def __call__(self, environ, start_response):
        request = Request(environ)
        view = {("POST", "/login"): self._login, ("GET", "/me"): self._me}.get((request.method, request.path))
        response = view(request) if view else Response(status=404)
        return response(environ, start_response)

    def _login(self, request):
        name = request.form.get("name", "")
        stored = self._password_hashes.get(name)
        if stored is None or not check_password(stored, request.form.get("password", "")):
            return Response(status=401)
        self._sign_ins[name].append(browser_of(request))
        response = Response(status=204)
        response.set_cookie(COOKIE, sign(self._secret, name), secure=True, httponly=True, samesite="Lax")
        return response

    def _me(self, request):
        name = unsign(self._secret, request.cookies.get(COOKIE, ""))
        if name is None:
            return Response(status=401)
        body = json.dumps({"name": name, "sign_ins": self._sign_ins[name]})
        return Response(body, mimetype="application/json")
