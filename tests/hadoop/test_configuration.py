"""Hadoop's XML files, read as Hadoop's own class reads them."""

from pathlib import Path

import pytest

from nutch_bridge.hadoop.configuration import MAX_BYTES, ConfigurationError, read_configuration
from tests.rigs import nutch
from tests.rigs.programs import run


def document(*parts):
    return f'<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{"".join(parts)}</configuration>'


def prop(name, value, more=""):
    return f"<property><name>{name}</name><value>{value}</value>{more}</property>"


def test_every_value_is_hadoops(tmp_path, monkeypatch):
    monkeypatch.setenv("BOT", "newsbot")
    monkeypatch.setenv("BLANK", "")
    values = {
        "overridden": "site",
        "locked": "site",
        "emptied": "",
        "padded": " a ",
        "nested": "${over${suffix}}/${included}",
        "unknown": "${overridden} ${nobody} ${overridden}",
        "itself": "a${itself}",
        "environment": "${env.BOT} ${env.BLANK:-a} ${env.BLANK-b} ${env.NO_SUCH-c} ${env.NO_SUCH}",
        "user": "/tmp/hadoop-${user.name}",
        "escaped": "a&amp;b<!-- c --><![CDATA[<d>]]>",
    }
    files = {
        "default.xml": document(
            prop("overridden", "default"), prop("emptied", "default"), prop("locked", "default", "<final>true</final>")
        ),
        "site.xml": document(
            *(prop(name, value) for name, value in values.items()),
            prop(" suffix ", "ridden"),
            prop("included", "before"),
            '<property name="short" value="form"/><xi:include href="more.xml"/>',
            f'<xi:include href="absent.xml"><xi:fallback>{prop("fallback", "used")}</xi:fallback></xi:include>',
        ),
        "more.xml": document(prop("included", "more")),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    paths, names = [tmp_path / "default.xml", tmp_path / "site.xml"], [*values, "included", "short", "fallback", "no"]
    hadoops = run(*nutch.program(Path(__file__).with_name("ShowProperties.java")), *paths, *names).splitlines()
    ours = read_configuration(paths)
    assert {name: ours.get(name, "unset") for name in names} == dict(zip(names, hadoops, strict=True))


REFUSED = {
    "line 2, column": document("\n", prop("password", "s3cret&s3cret;")),
    "declares an XML entity": '<!DOCTYPE c [<!ENTITY a "s3cret">]>' + document(prop("a", "&a;")),
    "only local files": document('<xi:include href="http://me:s3cret@127.0.0.1:9/a.xml"/>'),
    "absent.xml, which is not a file": document('<xi:include href="absent.xml"/>'),
    "includes, or a loop": document('<xi:include href="site.xml"/>'),
    "variables, or a loop": document(prop("a", "s3cret${b}"), prop("b", "${a}")),
    "not <configuration>": "<writers/>",
    "Save it as UTF-8": '<?xml version="1.0" encoding="x"?>' + document(),
    "limit of 4 MiB": document(" " * MAX_BYTES),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_without_quoting_it(tmp_path, message):
    (tmp_path / "site.xml").write_text(REFUSED[message])
    with pytest.raises(ConfigurationError, match=message) as refusal:
        read_configuration([tmp_path / "site.xml"]).get("a")
    assert "s3cret" not in str(refusal.value)
