import pytest
from playwright.sync_api import sync_playwright

from tests.support import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture
def open_page():
    """Opens a file in a real browser, and checks that it asked for nothing else."""
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))

        def visit(path):
            page.goto(path.as_uri())
            assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            return page

        yield visit
