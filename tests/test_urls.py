"""A login goes, whatever its password holds, and an @ that ends no login stays."""

from itertools import product

import pytest
import requests

from nutch_bridge import Connection, scan
from nutch_bridge.atlas.errors import RedirectError
from nutch_bridge.atlas.rest.replies import body_of
from nutch_bridge.urls import split_without_secrets, without_login, without_secrets
from tests.synthetic import datum, host_datum, write_crawldb, write_hostdb

PASSWORDS = ["".join(parts) for size in range(5) for parts in product(["pw", "7", *"/?#@,:"], repeat=size)]


@pytest.mark.parametrize(
    "url",
    [
        "https://x.org/@news",
        "https://x.org:8443/@news",
        "https://x.org:8443/people/bob@y.org/",
        "https://x.org:8443?mail=bob@y.org",
        "https://x.org?mail=bob@y.org",
        "https://x.org#bob@y.org",
        "https://x.org/a:b@y.org/",
        "https://x.org//a@b",
        "http://wiki/@news",
        "http://wiki:8080/@news",
        "http://[::1]:8080/@news",
        "hdfs://nn:8020/user/bob@EXAMPLE.COM/crawl",
        "file:///docs/a:b@c",
        "file:/docs/a@b",
        "/login?next=a:b@c",
    ],
)
def test_an_at_sign_behind_the_host_is_no_login(url):
    assert without_login(url) == url


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("ftp://bob:pw#x@y.org/", "ftp://y.org/"),
        ("https://token@x.org/@news", "https://x.org/@news"),
        ("https://bob:pw@x.org/@news", "https://x.org/@news"),
        ("https://bob:pw@wiki/@news", "https://wiki/@news"),
        ("https://bob:pw@x.org/to/bob@y.org/", "https://x.org/to/bob@y.org/"),
        ("https://bob:pw@wiki/?mail=bob@y.org", "https://wiki/"),
        ("https://bob:p?a=b@x.org/", "https://x.org/"),
        ("https://bob@corp.com:p/w@x.org/", "https://x.org/"),
        ("https://bob:p@ss/word@wiki/", "https://wiki/"),
        ("https://bob:pw@[::1]/a#b", "https://[::1]/a"),
        ("https://x.org:port/?mail=a@b&token=s3cret", "https://"),
        ("http:/bob:pw@x.org/", "http:/x.org/"),
        ("//bob:pw@x.org/", "//x.org/"),
        ("bob:/p/w@x.org", "x.org"),
        ("s3a://KEY:12/se+cret/@bucket/a@b", "s3a://bucket/a@b"),
    ],
)
def test_secrets_go(url, shown):
    assert without_secrets(url) == shown


@pytest.mark.parametrize("rest", ["y.org", "mq:5672/", "y.org/@news"])
def test_a_password_may_hold_any_delimiter(rest):
    assert {without_secrets(f"ftp://bob:{password}@{rest}?key=a@b") for password in PASSWORDS} == {f"ftp://{rest}"}


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("bob:pw@es1,bob:pw@es2", ["es1", "es2"]),
        ("es1, bob:pw@es2 ,es3,", ["es1", "es2", "es3"]),
        ("es1,bob@es2", ["es1", "es2"]),
        ("es1:9200,bob:pw@es2:9200", ["es1:9200", "es2:9200"]),
        ("bob:pw@es1,es2.x.org,bob:pw@es3.x.org", ["es1", "es2.x.org", "es3.x.org"]),
        ("bob:p,w@es1,bob:7,/?#@es2,bob:p@s,s@es3", ["es1", "es2", "es3"]),
        ("bob:p,w:d@es1,es2", ["es1", "es2"]),
        ("http://s1:8983/a?key=s3,cret,http://bob:pw@s2:1/a@b", ["http://s1:8983/a", "http://s2:1/a@b"]),
    ],
)
def test_a_list_keeps_every_host(text, addresses):
    assert split_without_secrets(text) == addresses


def test_homepages_lose_their_logins_and_nothing_else(tmp_path):
    homepages = {"a.org": "https://a.org/@news?p=1", "b.org": "", "c.org": "ftp://bob:p/w#x@c.org/", "d.org": "//d.org"}
    write_crawldb(tmp_path, {"http://a.org/": datum()})
    write_hostdb(tmp_path, {host: host_datum(fetched=1, homepage=url) for host, url in homepages.items()})
    found = scan(tmp_path, "x").hosts.sort_by("hostname")["homepage_url"].to_pylist()
    assert found == ["https://a.org/@news?p=1", None, "ftp://c.org/", "//d.org"]


def test_a_redirect_is_named_without_its_secrets():
    response = requests.Response()
    response.status_code = 302
    response.headers["Location"] = "https://bob:p;w/#x@sso.example/@corp;jsessionid=1?token=2"
    with pytest.raises(RedirectError, match=r"redirects to https://sso\.example/@corp, and"):
        body_of(response, "atlas", Connection(("http://atlas.example",)))
