"""A running desk, for tests that speak HTTP to it or drive a browser."""

import json
import re
import shutil
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright
from world import require

NASTY = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
expect.set_options(timeout=60_000)


class Desk:
    def __init__(self, shell, *options, program="gddc"):
        self.process = shell.start(program, "-C", shell.root, "serve", "--port", "0", *options)
        self.secret = ""
        self.link = self.next_link()
        self.address = self.link.partition("/#")[0]

    def next_link(self):
        said = []
        for line in self.process.stdout:
            if found := re.search(r"http://\S+", line):
                return found[0]
            said.append(line)
        raise AssertionError("".join(said))

    def request(self, method, path, body=None, **headers):
        connection = HTTPConnection(self.address.removeprefix("http://"), timeout=60)
        sent = {"X-Gddc-Secret": self.secret} | headers
        connection.request(method, path, body and json.dumps(body), sent)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def sign_in(self):
        code = self.link.partition("#code=")[2]
        self.secret = self.post("session", code=code)["secret"]
        return self

    def post(self, name, **body):
        return json.loads(self.request("POST", f"/api/{name}", body).text)

    def get(self, name, /, **query):
        return json.loads(self.request("GET", f"/api/{name}?{urlencode(query)}").text)

    def page(self, path, **query):
        return self.get("page", path=path, **query)["html"]

    def seen(self, node, **query):
        return re.search(r'data-seen="(\w+)"', self.page(f"/node/{node}", **query))[1]


@contextmanager
def browser():
    require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
