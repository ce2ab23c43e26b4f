"""JDKs, and single-file Java programs compiled with them."""

import os
from pathlib import Path

from tests.rigs import conda, programs
from tests.rigs.cache import cached

LOG_TO_STDERR = f"-Dlog4j.configuration={Path(__file__).with_name('log4j.properties').as_uri()}"
SHORT_LIVED = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
"""For a JVM that ends before the optimizing compiler would pay."""


def system_jdk() -> Path:
    """The `bin` folder of the JDK on PATH."""
    return programs.find("javac", "install JDK 25").resolve().parent


def jdk8() -> Path:
    """The `bin` folder of a JDK 8: the one in JAVA8_HOME, else conda-forge's."""
    if home := os.environ.get("JAVA8_HOME"):
        return Path(home) / "bin"
    try:
        return conda.environment("openjdk=8") / "bin"
    except programs.MissingPrerequisite as missing:
        raise programs.MissingPrerequisite(f"{missing}, or set JAVA8_HOME to a JDK 8") from None


def compiled(source: Path, jdk: Path, classpath: str) -> str:
    """`classpath` with the classes of `source` in front."""

    def compile_into(folder: Path) -> None:
        folder.mkdir()
        programs.run(jdk / "javac", "-proc:none", "-encoding", "UTF-8", "-cp", classpath, "-d", folder, source)

    classes = cached(source.stem, (source.read_bytes(), jdk, classpath), compile_into)
    return f"{classes}{os.pathsep}{classpath}"
