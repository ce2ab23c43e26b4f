"""URLs without their secrets: the login, and the query, where a token could be.

People paste passwords unescaped, so a login may run past the `/`, `?`, `#` or `@` that should end it. Yet an `@` is
also common in a path or a query. A login is therefore found by where a host follows it. Where both readings
fit, a wrong host is the lesser harm than a leaked password.
"""

import re

LONGEST_URL = 65_536

_SCHEME = r"\s*(?:(?:https?|ftp):/+|(?:[a-z][\w+.-]*:)?//|file:)?"
_QUERY = r"\?[\w-]+="


def _login_pattern(*, in_list: bool) -> str:
    """Matches the login behind a scheme, or nothing if there is none. The first reading that fits wins."""
    comma, next_host, next_login = (",", "|,(?![^:]*@)", "|,[^,@]*:") if in_list else ("", "", "")
    end = rf"\s*+(?:[/?#{comma}]|$)"
    name = rf"(?:\[[^]@]*\]|[^/?#@:{comma}]*+)"
    port = rf":\d{{1,5}}(?:/|{_QUERY}|\s*(?:${next_host}))"
    sure_host = rf"(?:[\w-]+\.[\w.-]+(?::\d+)?|[\w-]+:\d+|\[[\w:.]+\](?::\d+)?){end}"
    any_host = rf"[^/?#@&={comma}]*+{end}"
    inside = rf"(?:(?!{_QUERY}{next_login}).)"
    # The 12 of bob:12/34@example.org is no port. The limit keeps the time linear in a URL's length.
    no_false_port = rf"(?![\w-]+:\d+/{inside}{{0,256}}@{sure_host})"
    readings = (
        rf"(?:[^/?#:{comma}]*@)?{no_false_port}(?={name}(?:{end}|{port}))",  # no password
        rf"[^:]*:{inside}*?@{no_false_port}(?={sure_host})",  # up to the first name with a dot or a port
        rf"[^:]*:{inside}*(?<!/)@(?={any_host})",  # up to the last bare name, except as in /@news
        rf"[^:]*:.*?@(?={any_host})",  # a password that ends in a slash, or looks like a query or a list
        r".*@.*",  # no host follows, so any of it could be secret
        "",
    )
    return f"(?:{'|'.join(readings)})"


_FLAGS = re.IGNORECASE | re.DOTALL
_LOGIN = re.compile(f"({_SCHEME}){_login_pattern(in_list=False)}", _FLAGS)
_LISTED = re.compile(rf"({_SCHEME}){_login_pattern(in_list=True)}([^,?#]*)(?:[?#].*?(?=,\s*https?://|$))?,?", _FLAGS)
# A bucket has no port and HDFS needs no password. AWS's secret keys hold slashes, but never an @.
_STORAGE_LOGIN = re.compile(r"(s3[an]?://|hdfs://)(?:(?<=fs://)(?=[^/@]*:\d+/)|(?:[^/:@]*:[^@]*@)?(?:[^/]*@)?)", _FLAGS)


def without_login(url: str) -> str:
    """A URL, however malformed, without its user name and password."""
    if "@" not in url:
        return url
    login = _STORAGE_LOGIN.match(url) or _LOGIN.match(url)
    assert login
    return login[1] + url[login.end() :]


def without_secrets(url: str) -> str:
    """A URL, however malformed, without its login, query and fragment."""
    return re.split("[?#]", without_login(url))[0]


def split_without_secrets(addresses: str) -> list[str]:
    """The URLs or hosts of a comma-separated list. A comma in a password or a query separates nothing."""
    return [address for parts in _LISTED.findall(addresses) if (address := "".join(parts).strip())]
