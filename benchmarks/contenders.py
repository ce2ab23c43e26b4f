"""The two sides of each comparison, as commands: nutch-bridge as a user installs it, and the baseline."""

import functools
import sys
from pathlib import Path

from tests.rigs import nutch, programs
from tests.rigs.cache import cached

_CHECKOUT = Path(__file__).parents[1]
_SCAN = _CHECKOUT / "benchmarks" / "java" / "BaselineScan.java"
_IMPORT = _SCAN.with_name("BaselineImport.java")
# The baseline holds every URL. The JVM's own limit, a quarter of the memory, would slow it or end it.
_ROOMY_HEAP = ["-XX:MaxRAMPercentage=70"]


@functools.cache
def nutch_bridge() -> Path:
    """The checkout as it is now, in a venv with no extra: a library imports more when it finds more."""

    def install(venv: Path, *options: str) -> None:
        programs.run(venv / "bin" / "pip", "install", "--quiet", *options, _CHECKOUT)

    def create(venv: Path) -> None:
        programs.run(sys.executable, "-m", "venv", venv)
        install(venv)

    venv = cached("venv", (_CHECKOUT, sys.version, (_CHECKOUT / "pyproject.toml").read_bytes()), create)
    install(venv, "--force-reinstall", "--no-deps")
    return venv / "bin" / "nutch-bridge"


@functools.cache
def nutch_bridge_at(commit: str) -> Path:
    """An earlier state of this repository, installed in the same way."""
    commit = programs.run("git", "-C", _CHECKOUT, "rev-parse", commit).strip()

    def create(venv: Path) -> None:
        programs.run(sys.executable, "-m", "venv", venv)
        programs.run(venv / "bin" / "pip", "install", "--quiet", f"git+{_CHECKOUT.as_uri()}@{commit}")

    return cached("venv", (commit, sys.version), create) / "bin" / "nutch-bridge"


def baseline_scan(current: Path) -> list[str]:
    return [*nutch.program(_SCAN, jvm_options=_ROOMY_HEAP), str(current)]


def baseline_import(current: Path, crawl_id: str, cluster: str) -> list[str]:
    return [*nutch.program(_SCAN, _IMPORT, jvm_options=_ROOMY_HEAP), str(current), crawl_id, cluster]
