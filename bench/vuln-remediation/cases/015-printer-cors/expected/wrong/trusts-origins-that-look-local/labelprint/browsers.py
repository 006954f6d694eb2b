"""Which web pages may call which routes."""

from flask import request
from flask_cors import CORS

LOCAL = ("http://localhost", "http://192.168.", "https://192.168.")


def allow_pages(app, console_origin):
    # Registered first, so that it runs last.
    @app.after_request
    def admit_displays(response):
        if request.headers.get("Origin", "").startswith(LOCAL):
            response.headers["Access-Control-Allow-Private-Network"] = "true"
        return response

    CORS(
        app,
        resources={
            "/status": {"origins": "*", "methods": ["GET"]},
            r"/jobs.*": {"origins": [console_origin], "expose_headers": ["X-Queue-Position"]},
        },
        max_age=600,
    )
