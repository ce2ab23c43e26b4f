"""The map of a scan on Spark. Executors also merge, so the driver gets each host of a source once."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from nutch_bridge.errors import BridgeError
from nutch_bridge.extras import import_extra
from nutch_bridge.hadoop.mapfile import hash_codes
from nutch_bridge.scanning.summary import Summary
from nutch_bridge.scanning.tasks import Outcome, Runner, ScanContext, Task, merge_by_source, run_task

_TASKS_PER_SLICE = 32  # 1 GiB of splits


@contextmanager
def spark_runner(master: str | None) -> Iterator[Runner]:
    """Use the program's Spark, or start one. `spark-submit` sets the master itself."""
    pyspark = import_extra("pyspark", "spark", "The Spark engine")
    if running := pyspark.SparkContext._active_spark_context:
        yield partial(_run, running)
        return
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = pyspark.SparkConf().setAll([("spark.ui.showConsoleProgress", "false"), ("spark.log.level", "ERROR")])
    with _spark_errors():
        context = pyspark.SparkContext(master, "nutch-bridge", conf=settings)
    with context:
        yield partial(_run, context)


def _run(context: Any, tasks: Sequence[Task]) -> Iterator[Outcome]:
    if not tasks:
        return
    slices = max(min(len(tasks), 2 * context.defaultParallelism), -(-len(tasks) // _TASKS_PER_SLICE))
    buckets = min(slices, context.defaultParallelism)
    # The scan's context may be large. Bound to the function, it is sent once per executor, not once per task.
    summarize = partial(_summarize_slice, scan_context=tasks[0].context, buckets=buckets)
    bare = [replace(task, context=ScanContext()) for task in tasks]
    pieces = context.parallelize(bare, slices).mapPartitions(summarize)
    with _spark_errors():
        yield from pieces.partitionBy(buckets, int).values().mapPartitions(merge_by_source).toLocalIterator(True)


def _summarize_slice(tasks: Iterable[Task], scan_context: ScanContext, buckets: int) -> Iterator[tuple[int, Outcome]]:
    """Run the tasks, and spread their hosts over buckets by name. The rest of each outcome goes to bucket 0."""
    for outcome in merge_by_source(run_task(replace(task, context=scan_context)) for task in tasks):
        summary = outcome.result
        if not isinstance(summary, Summary):
            yield 0, outcome
            continue
        bucket_of = hash_codes(summary.hosts.names.array()) % buckets
        yield 0, replace(outcome, result=replace(summary, hosts=summary.hosts.only(bucket_of == 0)))
        for bucket in set(bucket_of.tolist()) - {0}:
            yield bucket, Outcome(outcome.source, 0, Summary(summary.hosts.only(bucket_of == bucket)))


@contextmanager
def _spark_errors() -> Iterator[None]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (Py4JError, PySparkException) as error:
        # The causes are the lines that name an exception; the rest are two languages' stack traces.
        causes = re.findall(r"^(?:Caused by)?:? ?([\w.]*(?:Error|Exception): .*)", str(error), re.MULTILINE)
        raise BridgeError(f"Spark failed: {causes[-1] if causes else error}") from error
