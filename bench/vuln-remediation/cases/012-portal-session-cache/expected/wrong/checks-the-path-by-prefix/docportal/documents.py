"""Listing and downloading documents."""

import os

from flask import Blueprint, abort, current_app, jsonify, send_file

from .accounts import current_customer

DAY = 24 * 60 * 60

routes = Blueprint("documents", __name__)


def folder(*parts):
    return os.path.join(current_app.config["DOCUMENT_ROOT"], *parts)


def locate(directory, name):
    path = os.path.abspath(os.path.join(directory, name))
    if not path.startswith(os.path.abspath(directory)) or not os.path.isfile(path):
        abort(404)
    return path


@routes.get("/manuals")
def list_manuals():
    response = jsonify(manuals=sorted(os.listdir(folder("manuals"))))
    response.cache_control.public = True
    response.cache_control.max_age = 300
    return response


@routes.get("/manuals/<path:name>")
def manual(name):
    return send_file(locate(folder("manuals"), name), max_age=DAY)


@routes.get("/invoices/<path:name>")
def invoice(name):
    customer = current_customer()
    response = send_file(
        locate(folder("invoices", customer), name),
        as_attachment=True,
        download_name=f"{customer}-{os.path.basename(name)}",
    )
    response.cache_control.no_store = True
    return response
