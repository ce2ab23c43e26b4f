import pytest

from nutch_bridge.cli.settings import Settings
from tests.cli.program import run


@pytest.fixture
def store():
    return Settings().store


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test if the page logs anything or asks for anything else."""
    pages, complaints = [], []

    def visit(path, width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 1000}, **options)
        pages.append(page)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))
        page.goto(path.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert not complaints


@pytest.fixture
def report(visit, tmp_path):
    """Opens the report of the crawl `news` in the test's own catalog."""

    def report(*arguments, code=0, **options):
        run("report", "-c", "news", "--output", tmp_path / "report.html", *arguments, code=code)
        return visit(tmp_path / "report.html", **options)

    return report
