"""A crawl that a test grows round by round, in Nutch's file formats, and imports after each."""

import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from nutch_bridge import health
from tests import synthetic
from tests.catalog.runs import imported_at

_OUTCOMES = {"page": (0x02, 0x21, 1, "200"), "denied": (0x03, 0x25, 18, None), "error": (0x03, 0x25, 16, "503")}
"""The status in the CrawlDb and in the segment, the protocol's status, and the HTTP code."""


@dataclass
class Crawl:
    folder: Path
    time: datetime = field(default_factory=lambda: datetime.now(UTC) - timedelta(days=20))
    urls: dict = field(default_factory=dict)

    def round(self, fetch=(), find=(), *, outcome="page", failing=(), after=timedelta(hours=1), flags=(), exits=0):
        """`fetch` and `find` give each host's number of URLs to try and to add. `failing` hosts meet the `outcome`."""
        self.time += after
        milliseconds, attempts = int(self.time.timestamp() * 1000) - 60_000, []
        for host, count in dict(fetch).items():
            in_db, in_segment, protocol, code = _OUTCOMES[outcome if host in failing else "page"]
            metadata = {"_pst_": synthetic.protocol_status(protocol)} | ({"nutch.protocol.code": code} if code else {})
            for url in (f"http://{host}/{number}" for number in range(count)):
                self.urls[url] = synthetic.datum(in_db, fetched=milliseconds, metadata=metadata)
                attempts.append((url, synthetic.datum(in_segment, fetched=milliseconds, interval=0, metadata=metadata)))
        for host, count in dict(find).items():
            self.urls |= {f"http://{host}/new/{len(self.urls)}/{number}": synthetic.datum(1) for number in range(count)}
        if attempts:
            segment = self.folder / f"segments/{self.time:%Y%m%d%H%M%S}"
            synthetic.write(segment / "crawl_fetch/part-r-00000/data", synthetic.sequence_file(attempts))
        synthetic.write_crawldb(self.folder, self.urls)
        imported_at(self.time, self.folder, *flags, code=exits)
        return self

    def delete_old_segments(self):
        for segment in sorted((self.folder / "segments").iterdir())[:-1]:
            shutil.rmtree(segment)

    def broken(self, after=timedelta(minutes=5), **limits):
        """The message and the command of each broken rule."""
        return {f.rule: f"{f.message} {f.command}" for f in health("news", now=self.time + after, **limits).broken}
