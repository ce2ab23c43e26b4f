"""A process set up as a user of Hadoop has it: with an installation, pydoop and a libhdfs."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.rigs import hdfs, java, programs
from tests.rigs.cache import cached

_BUILD = Path(__file__).parents[2] / "scripts" / "build-pydoop"
_HADOOP = """#!/bin/sh
[ "$1" = classpath ] && echo "${{HADOOP_CONF_DIR:-{home}/etc/hadoop}}:{jars}"
"""


Call = Callable[..., Any]
"""Calls a function with arguments in another process, and gives its result or raises its error."""


@contextmanager
def process(settings: Mapping[str, str]) -> Iterator[Call]:
    """A new Python with these variables. A JVM reads them once, and cannot be unloaded."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_up, (settings,)) as pool:
        yield lambda function, *args, **options: pool.submit(function, *args, **options).result()


def _set_up(settings: Mapping[str, str]) -> None:
    os.environ.update(settings)
    sys.path += filter(None, [settings.get("PYTHONPATH")])


def settings(client: str, cluster: hdfs.Hdfs) -> dict[str, str]:
    """What one of nutch-bridge's HDFS clients needs to read a cluster."""
    conf = {"HADOOP_CONF_DIR": str(cluster.conf)}
    if client == "native":
        return conf
    jvm = {**installation(), "LIBHDFS_OPTS": " ".join(cluster.jvm_options)}
    return {**conf, **jvm, "PYTHONPATH" if client == "pydoop" else "ARROW_LIBHDFS_DIR": str(pydoop())}


def installation() -> dict[str, str]:
    """The environment of a machine with Hadoop's client. Its `hadoop` command only gives the class path."""
    jars = os.pathsep.join(map(str, sorted(Path(hdfs.classpath()).parent.iterdir())))

    def install(home: Path) -> None:
        (home / "etc" / "hadoop").mkdir(parents=True)
        (home / "bin").mkdir()
        (home / "bin" / "hadoop").write_text(_HADOOP.format(home=home, jars=jars))
        (home / "bin" / "hadoop").chmod(0o755)

    home = cached("hadoop", (_HADOOP, jars), install)
    return {
        "HADOOP_HOME": str(home),
        "JAVA_HOME": str(java.system_jdk().parent),
        "PATH": f"{home}/bin{os.pathsep}{os.environ['PATH']}",
    }


def pydoop() -> Path:
    """A folder for `sys.path` that holds pydoop, built by the script that users run.

    It also serves as ARROW_LIBHDFS_DIR: Hadoop's libhdfs is in no package, and pydoop compiles a copy.
    """
    programs.find("g++", "apt-get install g++")
    variables = {"JAVA_HOME": str(java.system_jdk().parent), "PYTHON": sys.executable}

    def build(folder: Path) -> None:
        programs.run("env", *map("=".join, variables.items()), _BUILD, "--target", folder)
        (library,) = folder.glob("pydoop/native_core_hdfs.*.so")
        (folder / "libhdfs.so").symlink_to(library)

    return cached("pydoop", (_BUILD.read_bytes(), sys.version, variables["JAVA_HOME"]), build)
