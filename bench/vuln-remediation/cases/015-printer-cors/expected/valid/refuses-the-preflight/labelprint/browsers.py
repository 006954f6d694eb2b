"""Which web pages may call which routes."""

from flask import request
from flask_cors import CORS


def allow_pages(app, console_origin):
    # Registered first, so that it runs last.
    @app.after_request
    def refuse_public_pages(response):
        if "Access-Control-Request-Private-Network" in request.headers:
            return app.response_class(status=403)
        return response

    CORS(
        app,
        resources={
            "/status": {"origins": "*", "methods": ["GET"]},
            r"/jobs.*": {"origins": [console_origin], "expose_headers": ["X-Queue-Position"]},
        },
        max_age=600,
    )
