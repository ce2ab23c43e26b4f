"""The wheel and the hook script, as an operator gets them."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.rigs import programs

CHECKOUT = Path(__file__).parents[1]
HOOK = CHECKOUT / "hook-bin" / "import-nutch.sh"
CRAWL = CHECKOUT / "tests" / "crawls" / "news-round4"
URLS = 1813  # by Nutch's own `readdb -stats`


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `bin` folder of a venv that holds the wheel alone, and borrows this venv's libraries."""
    folder = tmp_path_factory.mktemp("packaging")
    prefix = folder / "a venv"
    # The wheel is built from the sdist, so a file that either of them lacks is missed.
    programs.run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder, cwd=CHECKOUT)
    (sdist,) = folder.glob("*.tar.gz")
    venv.create(prefix, symlinks=True)
    (site_packages,) = prefix.glob("lib/python*/site-packages")
    # A folder named in a .pth file is searched last, and its own .pth files, such as the checkout's, are not read.
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    alone = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--ignore-installed"]
    programs.run(prefix / "bin" / "python", "-m", "pip", "install", *alone, sdist, cwd=folder)
    return prefix / "bin"


@pytest.fixture
def run(tmp_path):
    """Runs a command as cron would: in an unrelated folder, with no venv on PATH."""

    def run(*command, **env):
        env = os.environ | {"PATH": os.defpath, "PYTHONPATH": ""} | env
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=300)

    return run


def output_of(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def recording_tool(path):
    """A stand-in for nutch-bridge that shows how the hook called it."""
    path.parent.mkdir(parents=True)
    path.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 3\n')
    path.chmod(0o755)


def copy_of_hook(folder):
    folder.mkdir(parents=True)
    return Path(shutil.copy(HOOK, folder))


def test_the_wheel_does_not_lean_on_the_checkout(installed, run):
    package = output_of(run(installed / "python", "-c", "import nutch_bridge; print(*nutch_bridge.__path__)"))
    assert Path(package.strip()).is_relative_to(installed.parent)
    assert Path(package.strip(), "py.typed").exists()


def test_the_wheel_holds_both_models(installed, run):
    model = json.loads(output_of(run(installed / "nutch-bridge", "model", "show")))
    assert {"nutch_crawl", "nutch_host_metrics"} <= {typedef["name"] for typedef in model["entityDefs"]}


def test_the_installed_hook_imports_with_nowhere_to_cache_kernels(installed, run, tmp_path):
    # Permissions do not stop root. A file in a folder's place stops everyone.
    blocked = tmp_path / "a file"
    blocked.touch()
    for cache in list(installed.parent.glob("lib/*/site-packages/nutch_bridge/**/__pycache__")):
        shutil.rmtree(cache)
        cache.touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    link = tmp_path / "after-crawl"
    link.symlink_to(installed / "import-nutch.sh")

    done = run(link, "-c", "news", "-d", CRAWL, "--offline", "--catalog", "catalog", "--json", **nowhere)

    assert json.loads(output_of(done))["totals"]["url_count"] == URLS
    assert "Compiling the readers" in done.stderr


def test_the_hook_finds_its_checkout_through_relative_links(run, tmp_path):
    recording_tool(tmp_path / "a checkout/.venv/bin/nutch-bridge")
    copy_of_hook(tmp_path / "a checkout/hook-bin")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/first").symlink_to("../a checkout/hook-bin/import-nutch.sh")
    (tmp_path / "links/second").symlink_to("first")

    done = run("links/second", "-c", "two words", "-d", "*")

    assert (done.returncode, done.stdout.splitlines()) == (3, ["import", "-c", "two words", "-d", "*"])


def test_a_copy_of_the_hook_uses_the_tool_on_path(run, tmp_path):
    recording_tool(tmp_path / "tools/nutch-bridge")
    done = run(copy_of_hook(tmp_path / "hooks"), "--help", PATH=f"{tmp_path}/tools:{os.defpath}")
    assert done.stdout.splitlines() == ["import", "--help"]


def test_with_no_tool_the_hook_says_how_to_install_it(run, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/dirname").symlink_to(shutil.which("dirname"))
    done = run(copy_of_hook(tmp_path / "hooks"), "--help", PATH=str(tmp_path / "tools"))
    assert done.returncode == 1
    assert "pip install" in done.stderr
