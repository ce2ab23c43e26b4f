"""Artifacts from Maven Central, named `group:artifact:version[:packaging[:classifier]]`."""

from pathlib import Path

from filelock import FileLock

from tests.rigs import programs
from tests.rigs.cache import ROOT, cached

_POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>rig</groupId><artifactId>rig</artifactId><version>1</version>
  <dependencies>{}</dependencies>
</project>"""
_DEPENDENCY = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"


def download(artifact: str, folder: Path) -> Path:
    """Copy one artifact, without its dependencies, into a new `folder`, and return the file."""
    folder.mkdir(parents=True)
    _mvn(folder, "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={folder}")
    (file,) = folder.iterdir()
    return file


def classpath(*artifacts: str) -> str:
    """A class path of these jars and all that they need at run time."""

    def resolve(folder: Path) -> None:
        folder.mkdir()
        dependencies = "".join(_DEPENDENCY.format(*artifact.split(":")) for artifact in artifacts)
        (folder / "pom.xml").write_text(_POM.format(dependencies))
        _mvn(folder, "dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib")

    return str(cached("jars", artifacts, resolve) / "lib" / "*")


def _mvn(folder: Path, *arguments: str) -> None:
    mvn = programs.find("mvn", "install Maven 3.10")
    with FileLock(ROOT / "maven.lock"):  # the test processes share one local repository
        programs.run(mvn, "--batch-mode", "--quiet", *arguments, cwd=folder)
