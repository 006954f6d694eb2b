"""The routes."""

from flask import Blueprint, abort, current_app, request, url_for

from .tickets import Ticket

routes = Blueprint("tickets", __name__)


@routes.post("/tickets")
def submit():
    parts = [*request.form.items(multi=True), *request.files.items(multi=True)]
    if len(parts) > 1500:
        abort(413)
    ticket = Ticket(
        email=request.form["email"],
        message=request.form["message"],
        tags=request.form.getlist("tag"),
        attachments=[(file.filename, file.read()) for file in request.files.getlist("attachment")],
    )
    reference = current_app.config["TICKET_STORE"].add(ticket)
    return {"reference": reference}, 201, {"Location": url_for(".show", reference=reference)}


@routes.get("/tickets/<reference>")
def show(reference):
    ticket = current_app.config["TICKET_STORE"].find(reference) or abort(404)
    return ticket.summary()
