"""One Chromium for the tests of the app, and one server for all that can share it."""

import shutil
from types import SimpleNamespace

import pytest
from browsing import settled
from playwright.sync_api import expect, sync_playwright
from serving import opened as opened_app

_PATIENCE_MS = 60_000
expect.set_options(timeout=_PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as driver:
        # With no graphics card Chromium would simulate one, which is slow.
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def context(browser):
    """It is shared, so that the libraries are compiled once for each server."""
    found = browser.new_context(
        reduced_motion="reduce", permissions=["clipboard-read", "clipboard-write"]
    )
    found.set_default_timeout(_PATIENCE_MS)
    found.new_page()  # It keeps the window open: a new one costs five times as much as a new tab.
    return found


@pytest.fixture(scope="package")
def shared_app(tmp_path_factory):
    with opened_app(folder := tmp_path_factory.mktemp("study")) as address:
        yield SimpleNamespace(address=address, folder=folder)


@pytest.fixture
def app(shared_app):
    """The `address` of the app on an empty `folder`, which is all the state that a study has."""
    for path in shared_app.folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    return shared_app


@pytest.fixture(scope="module")
def module_of(context, shared_app):
    """Calls a function of one of the page's modules."""
    page = context.pages[0]
    page.goto(f"{shared_app.address}/api/study")
    call = "async ([path, name, given]) => (await import(`/static/${path}`))[name](...given)"
    return lambda path, name, *given: page.evaluate(call, [path, name, given])


@pytest.fixture
def visit(context):
    """Opens a screen. A console error, or a request to another site, fails the test.

    Chromium logs each refused request as an error, so a test names the statuses that it expects
    as `refusals`. The status 0 stands for a server that does not answer.
    """
    faults = []

    def opened(address, screen="", *, width=1280, height=800, refusals=()):
        page, origin = context.new_page(), "/".join(address.split("/")[:3])
        expected = [f"status of {status}" if status else "net::ERR_" for status in refusals]

        def on_console(message):
            if message.type == "error" and not any(own in message.text for own in expected):
                faults.append(f"{message.text} ({message.location['url']})")

        def on_request(request):
            if not request.url.removeprefix("blob:").startswith((origin + "/", "data:")):
                faults.append(f"A request to {request.url}")

        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.set_viewport_size({"width": width, "height": height})
        page.goto(f"{address}#/{screen}" if screen else address)
        return settled(page)

    yield opened
    for page in context.pages[1:]:
        page.evaluate("() => { try { localStorage.clear(); } catch {} }")
        page.close()
    assert not faults
