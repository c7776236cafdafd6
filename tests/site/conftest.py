"""A built site in Chromium. The tests that use it are skipped unless HGTREF_SITE is set."""

import os
import shutil
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def site():
    if not (directory := os.environ.get("HGTREF_SITE")):
        pytest.skip("set HGTREF_SITE to the directory of a built site")
    assert (Path(directory) / "index.html").is_file(), f"{directory} has no index.html"
    return Path(directory).resolve()


@pytest.fixture(scope="session")
def server_url(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser(site):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # No other host resolves. Intercepting requests instead would disable the cache.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[offline])


@pytest.fixture
def create_page(browser, site):
    """Open tabs that fail the test on a script error, a missing file or an external request."""
    errors = []
    file_url = f"{site.as_uri()}/"
    with ExitStack() as contexts:

        def create(base_url=file_url, **options):
            def check_request(request):
                if not request.url.startswith(base_url):
                    errors.append(f"external request to {request.url}")

            def check_response(response):
                if response.status >= 400:
                    errors.append(f"status {response.status} for {response.url}")

            context = browser.new_context(base_url=base_url, reduced_motion="reduce", **options)
            page = contexts.enter_context(context).new_page()
            page.on("request", check_request)
            page.on("response", check_response)
            page.on("pageerror", lambda error: errors.append(f"{page.url}: {error}"))
            return page

        yield create
    assert errors == []


@pytest.fixture
def page(create_page):
    """A tab that loads the site from `file://`."""
    return create_page(viewport={"width": 1280, "height": 1100})


@pytest.fixture
def phone(create_page):
    """A narrow tab with a touch screen."""
    return create_page(viewport={"width": 375, "height": 700}, has_touch=True)
