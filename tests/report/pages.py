"""What a reader sees on the page."""


def text(page, selector):
    return " ".join(page.inner_text(selector).split())


def items(page, selector):
    return [" ".join(item.split()) for item in page.locator(f"{selector} li").all_inner_texts()]


def rows(page, selector="#hosts"):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"{selector} tbody tr").evaluate_all(cells)


def column(page, title):
    """One column of the host table, by host name."""
    index = page.locator("#hosts th").all_text_contents().index(title)
    pairs = f"rows => rows.map(row => [row.cells[0].firstChild.textContent, row.cells[{index}].textContent])"
    return dict(page.locator("#hosts tbody tr").evaluate_all(pairs))


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
