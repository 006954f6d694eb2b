"""Makes each visit that it is sent with a new client, and writes out the last response of each."""

import json
import sys

from flask import Flask, Response, redirect, session

asked = json.load(sys.stdin)


def make_app(config):
    app = Flask("shop", static_folder=asked["static"], static_url_path="/static")
    app.config.update(SECRET_KEY="made-up-key", **config)

    @app.route("/sign-in")
    def sign_in():
        session["user"] = "ada"
        return "signed in"

    @app.route("/remember-me")
    def remember_me():
        session["user"] = "ada"
        session.permanent = True
        return "remembered"

    @app.route("/whoami")
    def whoami():
        return session.get("user", "nobody")

    @app.route("/about")
    def about():
        return "about"

    @app.route("/translated")
    def translated():
        return Response("hallo", headers={"Vary": "Accept-Language"})

    @app.route("/moved")
    def moved():
        return redirect("/about")

    @app.route("/mark-modified")
    def mark_modified():
        session.modified = True
        return "marked"

    @app.route("/clear")
    def clear():
        session.clear()
        return "cleared"

    @app.route("/pop")
    def pop():
        return session.pop("user")

    return app


def observed(paths, config):
    client = make_app(config).test_client()
    responses = [client.get(path, buffered=True) for path in paths]
    headers = responses[-1].headers
    return {
        "text": responses[-1].get_data(as_text=True),
        "cookies": headers.getlist("Set-Cookie"),
        "vary": headers.getlist("Vary"),
    }


json.dump({name: observed(*visit) for name, visit in asked["visits"].items()}, sys.stdout)
