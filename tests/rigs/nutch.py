"""Nutch's own classes in Hadoop's local mode. There are no plugins, so nothing can be fetched or parsed."""

import os
import shlex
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
_COMMANDS = {
    "mergedb": "crawl.CrawlDbMerger",
    "mergelinkdb": "crawl.LinkDbMerger",
    "mergesegs": "segment.SegmentMerger",
    "updatehostdb": "hostdb.UpdateHostDb",
}
_PLUGIN = """<plugin id="rig" name="rig" version="1" provider-name="rig">
  <extension-point id="org.apache.nutch.net.URLNormalizer" name="normalizers"/>
  <extension-point id="org.apache.nutch.net.URLFilter" name="filters"/>
  <extension-point id="org.apache.nutch.scoring.ScoringFilter" name="scoring"/>
  <extension-point id="org.apache.nutch.segment.SegmentMergeFilter" name="merging"/>
  <extension id="rules" name="rules" point="org.apache.nutch.net.URLFilter">
    <implementation id="RuleFilter" class="RuleFilter"/>
  </extension>
</plugin>"""


def tool(name: str) -> list[str]:
    """The command that starts one of Nutch's tools, such as `crawl.CrawlDbReader`. It reports on stderr."""
    return [*_java(maven.classpath(*_ARTIFACTS)), f"org.apache.nutch.{name}", *_PROMPT_POLLING]


def launcher(folder: Path, rules: Path) -> Path:
    """Write a `nutch` command into `folder`. Its URL filter reads `rules`, a file like `regex-urlfilter.txt`."""
    (plugin := folder / "plugins" / "rig").mkdir(parents=True)
    (plugin / "plugin.xml").write_text(_PLUGIN)
    classpath = java.compiled(
        Path(__file__).with_name("RuleFilter.java"), java.system_jdk(), maven.classpath(*_ARTIFACTS)
    )
    settings = {"plugin.folders": plugin.parent, "plugin.includes": "rig", "urlfilter.regex.file": rules}
    settings |= dict(option[2:].split("=") for option in _PROMPT_POLLING)
    properties = "".join(f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
    (folder / "nutch-site.xml").write_text(f"<configuration>{properties}</configuration>")
    start = shlex.join([*_java(f"{folder}{os.pathsep}{classpath}"), *java.SHORT_LIVED])
    cases = "".join(f"{name}) class={tool};; " for name, tool in _COMMANDS.items())
    script = folder / "nutch"
    script.write_text(f'#!/bin/sh\ncase $1 in {cases}esac\nshift\nexec {start} org.apache.nutch.$class "$@"\n')
    script.chmod(0o755)
    return script


def program(*sources: Path, jvm_options: Sequence[str] = ()) -> list[str]:
    """The command that starts the last of `sources`. Each can use Nutch and the sources before it."""
    classpath = maven.classpath(*_ARTIFACTS)
    for source in sources:
        classpath = java.compiled(source, java.system_jdk(), classpath)
    return [*_java(classpath), *jvm_options, sources[-1].stem]


def _java(classpath: str) -> list[str]:
    return [str(java.system_jdk() / "java"), java.LOG_TO_STDERR, "-cp", classpath]
