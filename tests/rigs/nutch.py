"""Nutch's own classes in Hadoop's local mode. There are no plugins, so nothing can be fetched or parsed."""

from collections.abc import Sequence
from pathlib import Path

from tests.rigs import java, maven

_ARTIFACTS = (
    "org.apache.nutch:nutch:1.22",
    # Nutch's POM marks the rest optional, but CrawlDatum does not load without them.
    "org.apache.hadoop:hadoop-common:3.4.3",
    "org.apache.hadoop:hadoop-mapreduce-client-jobclient:3.4.3",
    "org.apache.commons:commons-jexl3:3.6.0",
    "org.lz4:lz4-java:1.8.0",  # for the LZ4 codec alone
    "org.apache.tika:tika-core:3.2.3",  # for making a Content
)
# By default a local job that ends at once is still waited on for seconds.
_PROMPT_POLLING = (
    "-Dmapreduce.client.completion.pollinterval=50",
    "-Dmapreduce.client.progressmonitor.pollinterval=50",
)


def tool(name: str) -> list[str]:
    """The command that starts one of Nutch's tools, such as `crawl.CrawlDbReader`. It reports on stderr."""
    return [*_java(maven.classpath(*_ARTIFACTS)), f"org.apache.nutch.{name}", *_PROMPT_POLLING]


def program(*sources: Path, jvm_options: Sequence[str] = ()) -> list[str]:
    """The command that starts the last of `sources`. Each can use Nutch and the sources before it."""
    classpath = maven.classpath(*_ARTIFACTS)
    for source in sources:
        classpath = java.compiled(source, java.system_jdk(), classpath)
    return [*_java(classpath), *jvm_options, sources[-1].stem]


def _java(classpath: str) -> list[str]:
    return [str(java.system_jdk() / "java"), java.LOG_TO_STDERR, "-cp", classpath]
