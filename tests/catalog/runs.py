"""Runs of the past."""

import json
from datetime import datetime
from pathlib import Path

from tests.cli.program import run_json


def imported_at(time, crawl, *flags, code=0):
    """The folder of an offline run of the crawl `news`."""
    return backdate(Path(run_json("import", "-c", "news", "-d", crawl, "--offline", *flags, code=code)["run"]), time)


def backdate(folder, time):
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    record = json.loads((folder / "run.json").read_text()) | {"scanned_at": f"{time:%FT%T.%f}+00:00"}
    (folder / "run.json").write_text(json.dumps(record))
    return folder.rename(folder.with_name(f"{time:%Y%m%dT%H%M%S.%fZ}"))
