"""Numba's cache, as processes meet it. They run a copy of the package, with a small kernel added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nutch_bridge
from nutch_bridge.catalog.metrics import RESPONSE_FLOORS

PROBE = """
from nutch_bridge.catalog.metrics import RESPONSE_FLOORS
from nutch_bridge.kernels.jit import kernel
from nutch_bridge.kernels.memory import i32

SLOWEST = RESPONSE_FLOORS[-1]

@kernel
def slowest(buf, pos):
    if pos < 0:
        raise ValueError("a negative position")
    return SLOWEST + i32(buf, pos)
"""
START = """
import logging, os, sys, threading
logging.basicConfig(stream=sys.stdout, format="%(message).9s")
logging.getLogger("nutch_bridge").setLevel("INFO")
from nutch_bridge.kernels.jit import as_bytes
ZEROS = as_bytes(bytes(4))
"""
IMPORT, CALL = "from nutch_bridge.probe import slowest\n", "print(slowest(ZEROS, 0))\n"
EDIT = "with open('nutch_bridge/catalog/metrics.py', 'a') as file: file.write('RESPONSE_FLOORS = (0, 7)\\n')\n"
OLD, NEW, COMPILING = str(RESPONSE_FLOORS[-1]), "7", "Compiling"


class Installation:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        self.package = shutil.copytree(nutch_bridge.__path__[0], folder / "nutch_bridge")
        (self.package / "probe.py").write_text(PROBE)
        self.metrics = self.package / "catalog" / "metrics.py"

    def start(self, script=IMPORT + CALL, **env):
        env = os.environ | {"NUMBA_CACHE_DIR": str(self.cache)} | env
        command = [sys.executable, "-c", START + script]
        return subprocess.Popen(command, cwd=self.folder, env=env, stdout=subprocess.PIPE, text=True)

    def run(self, script=IMPORT + CALL, **env):
        return printed(self.start(script, **env))

    def cached(self, pattern="*"):
        return sorted(self.cache.glob(f"*/{pattern}"))


def printed(process):
    with process:
        try:
            output = process.communicate(timeout=120)[0]
        finally:
            process.kill()
    assert process.returncode == 0
    return output.split()


@pytest.fixture
def bridge(tmp_path):
    return Installation(tmp_path)


def test_an_edit_of_another_file_is_compiled_and_replaces_the_old_code(bridge):
    assert bridge.run() == [COMPILING, OLD]
    assert bridge.run(IMPORT + CALL + EDIT) == [OLD]
    old_files = bridge.cached()
    assert bridge.run() == [COMPILING, NEW]
    assert len(bridge.cached()) == len(old_files)
    assert not any(map(Path.exists, old_files))


def test_an_upgrade_after_the_import_does_not_cache_old_code_as_new(bridge):
    assert bridge.run(IMPORT + EDIT + CALL) == [COMPILING, OLD]
    assert bridge.run() == [COMPILING, NEW]


def test_an_upgrade_between_two_imports_neither_runs_old_code_nor_caches_new_code_as_old(bridge):
    original = bridge.metrics.read_bytes()
    assert bridge.run() == [COMPILING, OLD]
    assert bridge.run(EDIT + IMPORT + CALL) == [COMPILING, NEW]
    bridge.metrics.write_bytes(original)
    assert bridge.run() == [OLD]


def test_a_damaged_cache_is_mended(bridge):
    bridge.run()
    (code,), (index,) = bridge.cached("*.nbc"), bridge.cached("*.nbi")
    constant = RESPONSE_FLOORS[-1].to_bytes(4, sys.byteorder)
    code.write_bytes(code.read_bytes().replace(constant, bytes(4)))  # numba would load this, and run it
    assert bridge.run() == [COMPILING, OLD]
    index.write_bytes(index.read_bytes()[:40])
    assert bridge.run() == [COMPILING, OLD]
    assert bridge.run() == [OLD]


def test_a_cache_that_cannot_be_written(bridge):
    # Permissions do not stop root. A limit on file sizes stops everyone, and so does a file in a folder's place.
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"
    assert bridge.run(IMPORT + full_disk + CALL) == [COMPILING, OLD]
    assert not bridge.cached("*.nbc")
    for folder in (bridge.cache, bridge.package / "kernels" / "__pycache__"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.touch()
    assert bridge.run(HOME=str(bridge.cache), XDG_CACHE_HOME=str(bridge.cache)) == [COMPILING, OLD]


def test_simultaneous_first_runs_compile_once(bridge):
    outputs = list(map(printed, [bridge.start() for _ in range(3)]))
    assert sorted(outputs, key=len) == [[OLD], [OLD], [COMPILING, OLD]]


def test_kernels_raise_and_a_bounds_checked_run_does_not_take_unchecked_code(bridge):
    failing = IMPORT + "try: slowest(ZEROS, {})\nexcept Exception as error: print(type(error).__name__)"
    assert bridge.run(failing.format(-1)) == [COMPILING, "ValueError"]
    assert bridge.run(failing.format(1), NUMBA_BOUNDSCHECK="1") == [COMPILING, "IndexError"]


def test_a_fork_while_another_thread_compiles(bridge):
    script = """
import signal
from numba.core import event

class Listener(event.Listener):
    def on_start(self, _): is_compiling.set()
    def on_end(self, _): pass

is_compiling = threading.Event()
event.register("numba:compile", Listener())
threading.Thread(target=slowest, args=(ZEROS, 0)).start()
is_compiling.wait()
if not os.fork():
    signal.alarm(60)
    os._exit(slowest(ZEROS, 0) == 0)
print(os.wait()[1])
"""
    assert bridge.run(IMPORT + script) == [COMPILING, "0"]
