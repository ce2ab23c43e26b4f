"""The sentence that opens a page's explanation. It claims nothing that the evidence does not show."""

from nutch_bridge.explaining.facts import Record
from nutch_bridge.explaining.page import Page
from nutch_bridge.wording import counted

_GAVE_A_PAGE = ("fetch_success", "fetch_notmodified", "parse_failed")


def verdict(page: Page) -> str:
    attempts = [attempt for attempt in page.attempts if attempt.status != "linked"]
    last = attempts[-1] if attempts else None
    if not (record := page.record):
        return _without_record(page, last)
    reply = f" ({record.reply})" if record.reply else ""
    match record.status:
        case "db_unfetched" if record.retries and not (last and last.status in _GAVE_A_PAGE):
            return f"Not fetched: {counted(record.retries, 'attempt')} failed{reply}. It is due again{_on(record)}."
        case "db_unfetched" if last:
            return f"Tried{_on(last)} ({last.reply or last.status}), but the CrawlDb still has it as unfetched."
        case "db_unfetched" if page.waiting_in:
            return f"Not fetched yet: it is on the fetch list of the segment {page.waiting_in[0]}."
        case "db_unfetched":
            return f"Known, but not fetched yet. It is due{_on(record, 'from')}."
        case "db_gone" if record.reply == "denied by robots.txt":
            return "Not fetched: the site's robots.txt denies it."
        case "db_gone":
            return f"Gone: the last attempt{_on(last)} failed{reply}."
        case "db_redir_perm" | "db_redir_temp":
            how = "permanently" if record.status == "db_redir_perm" else "temporarily"
            return f"Not a page: it redirects {how}{f' to {record.redirect}' if record.redirect else ''}."
        case "db_orphan":
            return "An orphan: no page has linked to it for a while, so Nutch drops it from indexes."
        case "db_fetched" | "db_notmodified" | "db_duplicate" | "db_parse_failed":
            fetch = next((attempt for attempt in reversed(attempts) if attempt.status in _GAVE_A_PAGE), None)
            return f"Fetched{_on(fetch)}{_indexability(page, record, fetch)}."
    return f"The CrawlDb has it with the status {record.status}."


def _indexability(page: Page, record: Record, fetch: Record | None) -> str:
    parse = page.parse
    if parse and fetch and fetch.status == "fetch_success" and parse.segment_name < (fetch.segment_name or ""):
        parse = None  # it is of an earlier copy
    if record.status == "db_duplicate":
        return f", but not indexable: it duplicates {page.duplicate_of or 'another page'}"
    if record.status == "db_parse_failed" or (parse and parse.status in ("failed", "notparsed")):
        return ", but not indexable: the parse failed"
    if not parse:
        cause = "no parse of that copy was found" if fetch else "no segment that was read has it"
        return f". Whether it is indexable is unknown, because {cause}"
    if parse.status == "missing":
        return f", but not indexable: it was not parsed{f', because {parse.message}' if parse.message else ''}"
    if parse.noindex:
        return ", but not indexable: the page says noindex"
    if parse.redirect:
        return f", but the page only redirects to {parse.redirect}"
    if parse.noindex is None and parse.signals:
        return " and parsed. It has a rule for a named agent, and --nutch-conf would tell whether that is this crawl's"
    if parse.noindex is None:
        return " and parsed. Whether it says noindex is unknown, because old releases of Nutch keep no meta tags"
    return ", parsed, and indexable"


def _without_record(page: Page, last: Record | None) -> str:
    if not page.has_read_crawldb:
        return "It is unknown whether the crawl has this URL, because the CrawlDb could not be read."
    if last:
        return f"Tried{_on(last)}, but not in the CrawlDb: updatedb has not run since, or the URL was removed."
    if page.near:
        return f"Not in the CrawlDb under this spelling, but {page.near[0].url} is."
    if page.is_seed:
        return "A seed, but not in the CrawlDb: it was not injected, or a URL filter or normalizer changed that."
    if page.inlinks:
        return (
            f"Not in the CrawlDb, although {page.inlinks[0].source} leads to it. "
            "That points at a URL filter or at nofollow, unless updatedb has yet to run."
        )
    return "Not in the CrawlDb, and no link to it was found."


def _on(record: Record | None, word: str = "on") -> str:
    return f" {word} {record.time.day} {record.time:%B %Y}" if record and record.time else ""
