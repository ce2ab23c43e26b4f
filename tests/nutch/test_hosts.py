"""Hosts and domains."""

import random
from pathlib import Path

import pyarrow as pa
from publicsuffixlist import PSLFILE, PublicSuffixList

from nutch_bridge import read_crawldb
from nutch_bridge.nutch.domains import domains_of
from tests.rigs import nutch, programs
from tests.synthetic import datum, write_crawldb


def test_domains_are_the_suffix_lists_under_every_rule():
    rules = [line for line in Path(PSLFILE).read_text("utf-8").splitlines() if line and not line.startswith("//")]
    names = [rule.lstrip("!*.") for rule in rules]
    names += [name.encode("idna").decode() for name in names if not name.isascii()] + ["test", "192.0.2.1", "[::1]"]
    hosts = [prefix + name for name in names for prefix in ("", "a.", "www.b.", "c.d.e.")]
    suffixes = PublicSuffixList(only_icann=True, accept_unknown=False)
    assert domains_of(pa.array(hosts)[1:]).to_pylist() == [suffixes.privatesuffix(h) or h for h in hosts[1:]]


def odd_url(rng):
    def usually(common, *odd):
        return common if rng.random() < 0.8 else rng.choice(odd)

    labels = ["www", "a", "Example", "dev_portal", "a b", "bücher", "ÉCOLE", "xn--bcher-kva", "ex%61mple", "-", "1"]
    suffixes = ["com", "CO.UK", "github.io", "ck", "kawasaki.jp", "k12.ma.us", "test", "рф", "xn--p1ai", "公司.cn"]
    name = ".".join([*(usually(rng.choice(labels), "www", "") for _ in range(rng.randrange(4))), rng.choice(suffixes)])
    addresses = [
        "192.0.2.1",
        "[2001:DB8::1]",
        "[::ffff:192.0.2.1]",
        "[zz]",
        "[]",
        "[::1",
        "[::1]x",
        "[1:2]",
        "localhost",
    ]
    return "".join(
        [
            usually("", " ", "url:", "URL:"),
            usually("http:", "https:", "HTTP:", "ftp:", "file:", "", ":", "1x:", "ht tp:"),
            usually("//", "/", "", "///", "////", "\\\\"),
            usually("", "u@", "u:p@", "a@b@", "@"),
            usually(name, *addresses, "", name + ".", name + "\\x"),
            usually("", ":80", ":", ":99999", ":abc", ":-1", ":-2", ":+80", ":-", ":2147483648", ":80:80", ": 80"),
            usually("/page", "", " ", "?q=a@b.com/", "#x/y", "/a@b:c", "/a b", ";x"),
        ]
    )


def test_hosts_and_domains_are_those_of_nutchs_url_util(tmp_path):
    rng = random.Random(1)
    urls = sorted({odd_url(rng) for _ in range(20_000)})
    (tmp_path / "urls").write_text("\n".join(urls), "utf-8")
    lenient = ["-Djdk.net.url.delayParsing=true"]  # as Java was up to 19, under which most crawls were written
    printed = programs.run(
        *nutch.program(Path(__file__).with_name("NameUrls.java"), jvm_options=lenient), tmp_path / "urls"
    )
    theirs = [tuple(name.rstrip(".") for name in line.split("|")) for line in printed.splitlines()]
    hosts = read_crawldb(write_crawldb(tmp_path, dict.fromkeys(urls, datum()))).read_all()["hostname"]
    hosts = hosts.fill_null("").combine_chunks()
    ours = zip(hosts.to_pylist(), domains_of(hosts).to_pylist(), strict=True)
    wrong = [case for case in zip(urls, ours, theirs, strict=True) if case[1] != case[2]]
    assert not wrong, "\n".join(map(str, wrong))
    assert 0.2 < theirs.count(("", "")) / len(urls) < 0.8
