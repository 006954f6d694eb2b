"""Support tickets from a public form."""

from flask import Flask, Request

from .views import routes


class FormRequest(Request):
    # The form may have any number of tags and attachments.
    max_form_parts = None


def create_app(store):
    app = Flask(__name__)
    app.request_class = FormRequest
    app.config.update(MAX_CONTENT_LENGTH=2 * 1024 * 1024, TICKET_STORE=store)
    app.register_blueprint(routes)
    return app
