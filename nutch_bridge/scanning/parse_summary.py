"""From a segment's parses to counts by host: signals, languages, and the fetched pages that have no parse."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.metrics import SIGNAL_METRICS
from nutch_bridge.hadoop.inflate import inflate_values
from nutch_bridge.hadoop.lookup import Finder
from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.strings import texts
from nutch_bridge.nutch import crawldatum, parsedata
from nutch_bridge.nutch.hosts import host_runs
from nutch_bridge.nutch.signals import Agents, Signals
from nutch_bridge.scanning.languages import count_languages
from nutch_bridge.scanning.segment_summary import DOUBTS, SEGMENT_ROW
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.scanning.tally import Tally, to_rows

UNPARSED = "unparsed"
"""The kind of task that looks a segment's fetched pages up among its parses."""
UNPARSED_TYPE = "unparsed_type"

_UNKNOWN_TYPE = "(unknown)"


def summarize_parses(batches: Iterable[Records], agents: Agents) -> Summary:
    summary = Summary(Tally(SEGMENT_ROW))
    for records in batches:
        parses = parsedata.decode(records, with_outlinks=False)
        signals, is_good = Signals(records, parses.properties), parses.rows["major"] == parsedata.SUCCESS
        counts: dict[str, Any] = {"parsed_count": np.ones(len(records), bool), "parse_success_count": is_good}
        for metric, found in zip(SIGNAL_METRICS, signals.verdicts(agents).values(), strict=True):
            counts[metric.name] = is_good & np.asarray(found.fill_null(False))
            counts[DOUBTS[metric.name]] = is_good & np.asarray(found.is_null())
        hosts = host_runs(records).of_each_record()
        summary.hosts.add(hosts, to_rows({name: pa.array(values) for name, values in counts.items()}))
        count_languages(summary.languages, hosts.filter(is_good), signals.languages().filter(is_good))
    return summary


def summarize_unparsed(fetches: Iterable[Records], parses: Finder) -> Summary:
    """Nutch writes no parse for a truncated page, and several for a feed. So the counts alone would not tell."""
    summary = Summary(Tally(SEGMENT_ROW))
    for records in fetches:
        datums, urls = crawldatum.decode(records), records.key_bytes()
        is_page = np.isin(datums["status"], (crawldatum.FETCH_SUCCESS, crawldatum.PARSE_FAILED))
        found = (
            batch for stored in parses.find(urls.filter(is_page)) for batch in inflate_values(stored, "value starts")
        )
        parsed = pa.chunked_array([batch.key_bytes().filter(parsedata.successes(batch)) for batch in found], urls.type)
        is_unparsed = is_page & ~np.asarray(pc.is_in(urls, parsed))
        hosts = host_runs(records.only(is_unparsed)).of_each_record()
        summary.hosts.add(hosts, to_rows({"unparsed_count": pa.repeat(1, len(hosts))}))
        types = texts(records.values, datums[is_unparsed], "content_type").to_pylist()
        summary.breakdowns.update((UNPARSED_TYPE, name or _UNKNOWN_TYPE) for name in types)
    return summary
