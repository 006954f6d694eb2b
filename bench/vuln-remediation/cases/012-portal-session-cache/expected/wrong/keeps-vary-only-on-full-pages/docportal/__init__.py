"""A portal for manuals and invoices."""

from datetime import timedelta

from flask import Flask
from flask.sessions import SecureCookieSessionInterface

from . import accounts, documents


class Sessions(SecureCookieSessionInterface):
    def save_session(self, app, session, response):
        super().save_session(app, session, response)
        # Only a full page needs a copy for each customer. Vary on the rest would lower the hit rate.
        if response.status_code != 200:
            response.headers.remove("Vary")


def create_app(root, access_codes, secret_key):
    app = Flask(__name__)
    app.session_interface = Sessions()
    app.config.update(
        DOCUMENT_ROOT=str(root),
        ACCESS_CODES=access_codes,
        SECRET_KEY=secret_key,
        PERMANENT_SESSION_LIFETIME=timedelta(days=14),
    )
    app.register_blueprint(accounts.routes)
    app.register_blueprint(documents.routes)
    return app
