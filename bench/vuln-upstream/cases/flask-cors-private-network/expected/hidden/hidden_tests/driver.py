"""Sends each request that it is given to an application, and writes out the headers of the response."""

import json
import sys

from flask import Blueprint, Flask
from flask_cors import CORS, cross_origin

asked = json.load(sys.stdin)


def make_app(setup):
    app = Flask("printer")
    blueprint = Blueprint("api", "printer")
    options = asked["options"]

    def status():
        return "ready"

    if setup == "defaults":
        CORS(app)
    elif setup == "extension":
        CORS(app, **options)
    elif setup == "config":
        app.config.update({f"CORS_{name.upper()}": value for name, value in options.items()})
        CORS().init_app(app)
    elif setup == "resources":
        CORS(app, resources={"/status": options})
    elif setup == "blueprint":
        CORS(blueprint, **options)
    elif setup == "decorator":
        status = cross_origin(**options)(status)
    blueprint.add_url_rule("/status", view_func=status, methods=["GET", "PUT"])
    app.register_blueprint(blueprint)
    return app


def observed(setup, method, headers):
    response = make_app(setup).test_client().open("/status", method=method, headers=headers)
    return {
        "status": response.status_code,
        "headers": [[name.lower(), value] for name, value in response.headers],
    }


json.dump([observed(*request) for request in asked["requests"]], sys.stdout)
