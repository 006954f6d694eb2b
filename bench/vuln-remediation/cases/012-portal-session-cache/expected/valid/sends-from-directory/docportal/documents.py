"""Listing and downloading documents."""

import os

from flask import Blueprint, current_app, jsonify, send_from_directory

from .accounts import current_customer

DAY = 24 * 60 * 60

routes = Blueprint("documents", __name__)


def folder(*parts):
    return os.path.join(current_app.config["DOCUMENT_ROOT"], *parts)


@routes.get("/manuals")
def list_manuals():
    response = jsonify(manuals=sorted(os.listdir(folder("manuals"))))
    response.cache_control.public = True
    response.cache_control.max_age = 300
    return response


@routes.get("/manuals/<path:name>")
def manual(name):
    return send_from_directory(folder("manuals"), name, max_age=DAY)


@routes.get("/invoices/<path:name>")
def invoice(name):
    customer = current_customer()
    response = send_from_directory(
        folder("invoices", customer),
        name,
        as_attachment=True,
        download_name=f"{customer}-{os.path.basename(name)}",
    )
    response.cache_control.no_store = True
    return response
