"""The commands, as these tests run them."""

from tests.cli.program import run, run_json


def import_into(cluster, crawl, *flags, **options):
    """The same import as `cluster.publish`, from the command line."""
    path = cluster.laid_out(crawl)
    arguments = ["-c", path.name, "-d", path, "-s", path / "seeds", "--hosts", "all", "--cluster", cluster.name]
    return run_json("import", *arguments, *flags, **options)


def passed(*flags, **env):
    """What `check` says of each subject."""
    return {finding["subject"]: finding["message"] for finding in run_json("check", *flags, env=env)["findings"]}


def failure(subject, *flags, **env):
    """The one line in which `check` fails."""
    [line] = run("check", "--quiet", *flags, env=env, code=1).output.splitlines()
    assert line.split()[:2] == ["FAIL", subject], line
    return line
