"""Input past a limit is refused by name, by a process that has little memory and time."""

import bz2
import resource
import struct
import subprocess
import sys
import zlib
from functools import reduce

import cramjam
import pytest

from nutch_bridge import scan
from nutch_bridge.hadoop.codecs import MAX_SIZE, PACKAGE
from nutch_bridge.nutch.metadata import MAX_DEPTH
from tests.synthetic import MARKER, ZLIB, block, datum, header, sequence_file, vint, write
from tests.truth import CRAWLS

PAGE = [("http://a.com/", datum())]
TOO_LARGE = "larger than the limit of 256 MiB"


def nested(depth):
    return sequence_file(
        [("http://a.com/", datum(metadata=reduce(lambda inner, _: {"m": inner}, range(depth), {"n": 1})))]
    )


def bomb(codec, unit):
    return sequence_file(PAGE, codec=PACKAGE + codec, compress=lambda _: unit)


def flood():
    return bytes(MAX_SIZE + 2)


CASES = {
    "record": (lambda: header() + struct.pack(">ii", 0x7FFF_FFFF, 10), TOO_LARGE),
    "block": (lambda: header(codec=ZLIB, blocks=True) + MARKER + vint(1) + vint(1 << 40), TOO_LARGE),
    "count": (lambda: header(codec=ZLIB, blocks=True) + MARKER + vint(1 << 40) + block(PAGE)[21:], "does not hold"),
    "zlib-block": (
        lambda: header(codec=ZLIB, blocks=True) + block([("a", flood())], lambda b: zlib.compress(b, 1)),
        TOO_LARGE,
    ),
    "zlib": (lambda: bomb("DefaultCodec", zlib.compress(flood(), 1)), TOO_LARGE),
    "bzip2": (lambda: bomb("BZip2Codec", bz2.compress(flood())), TOO_LARGE),
    "zstd": (lambda: bomb("ZStandardCodec", bytes(cramjam.zstd.compress(flood()))), TOO_LARGE),
    "snappy": (lambda: bomb("SnappyCodec", struct.pack(">i", 0x7FFF_FFFF)), TOO_LARGE),
    "nesting": (lambda: nested(MAX_DEPTH + 1), f"nested deeper than the limit of {MAX_DEPTH}"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def capped_import(*options):
    command = [sys.executable, "-m", "nutch_bridge", "import", "-c", "x", "--offline", "--quiet", *options]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)


@pytest.fixture(scope="module", autouse=True)
def _compiled_kernels():
    scan(CRAWLS / "research", "x")


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit(case, tmp_path):
    make, cause = CASES[case]
    path = write(tmp_path / "data", make())
    done = capped_import("-d", path)
    assert (done.returncode, done.stderr.startswith(f"error: {path}, at byte ")) == (1, True), done.stderr
    assert cause in done.stderr


def test_an_xml_file_past_its_limit(tmp_path):
    with (tmp_path / "nutch-site.xml").open("wb") as file:
        file.truncate(8 << 30)  # sparse, and larger than the cap
    done = capped_import("-d", CRAWLS / "research", "--nutch-conf", tmp_path)
    assert (done.returncode, "nutch-site.xml is over the limit of 4 MiB" in done.stderr) == (1, True), done.stderr


def test_nesting_up_to_the_limit(tmp_path):
    assert scan(write(tmp_path / "data", nested(MAX_DEPTH)), "x").totals["url_count"] == 1
