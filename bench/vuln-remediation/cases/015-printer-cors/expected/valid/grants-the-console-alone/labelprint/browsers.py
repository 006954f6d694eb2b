"""Which web pages may call which routes."""

from flask_cors import CORS


def allow_pages(app, console_origin):
    CORS(
        app,
        resources={
            "/status": {"origins": "*", "methods": ["GET"]},
            r"/jobs.*": {
                "origins": [console_origin],
                "expose_headers": ["X-Queue-Position"],
                "allow_private_network": True,
            },
        },
        max_age=600,
    )
