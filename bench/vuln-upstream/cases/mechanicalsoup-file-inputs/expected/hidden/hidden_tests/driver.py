"""Serves each page from memory, submits its form, and prints what would have been sent."""

import contextlib
import io
import json
import os
import sys

import mechanicalsoup
import requests


class Site(requests.adapters.BaseAdapter):
    def __init__(self, page):
        super().__init__()
        self.page = page
        self.posts = []

    def send(self, request, **options):
        if request.method == "POST":
            body = request.body or ""
            text = body if isinstance(body, str) else body.decode("latin-1")
            self.posts.append([request.headers.get("Content-Type", ""), text])
        response = requests.Response()
        response.status_code, response.url, response.request = 200, request.url, request
        response.headers["Content-Type"] = "text/html"
        response.raw = io.BytesIO(self.page.encode())
        return response

    def close(self):
        pass


def submit(site, files, entry, upload=None, as_file=False):
    browser = mechanicalsoup.StatefulBrowser(requests_adapters={"http://": site})
    page = browser.open("http://site.example/")
    if entry == "tag":
        plain = mechanicalsoup.Browser(requests_adapters={"http://": site})
        plain.submit(page.soup.form, page.url)
        return
    form = browser.select_form()
    if upload:
        value = files.enter_context(open(upload, "rb")) if as_file else upload  # noqa: SIM115
        if entry == "item":
            browser["upload"] = value
        elif entry == "set_input":
            form.set_input({"upload": value})
        else:
            form.new_control("file", "upload", value)
    if entry == "form":
        browser.submit(form, page.url)
    else:
        browser.submit_selected()


def observe(page, options):
    site = Site(page)
    try:
        with contextlib.ExitStack() as files:
            submit(site, files, **options)
    except Exception as error:
        return {"posts": site.posts, "error": repr(error)}
    return {"posts": site.posts, "error": None}


folder, runs = json.load(sys.stdin)
os.chdir(folder)
print(json.dumps([observe(page, options) for page, options in runs]))
