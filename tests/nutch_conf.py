"""A sample of Nutch's `conf` directory. Every secret in it is `s3cret`."""

from pathlib import Path

CONF = Path(__file__).with_name("conf")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
