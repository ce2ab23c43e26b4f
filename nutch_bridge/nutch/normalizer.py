"""The spelling that `urlnormalizer-basic` of Nutch 1.22 gives a URL under its default settings."""

import re
from urllib.parse import quote, unquote_plus

_CHARACTER = r"[!$&-\-0-;=@-Z_a-z~]|%(?:[0189A-F][0-9A-F]|2[0-9A-CF]|3[A-F]|[46]0|5[B-E]|7[B-DF])"
_SEGMENT = rf"\.*(?:{_CHARACTER})(?:{_CHARACTER}|\.)*"
_SITE = "https?://[a-z0-9._-]+"
NORMAL = rf"^{_SITE}/(?:{_SEGMENT}/)*(?:{_SEGMENT})?(?:\?(?:{_CHARACTER}|[./?])*)?$"
"""Matches most URLs that `normalize` leaves as they are, and no others. Arrow's regex engine accepts it."""
LACKS_SLASH = f"^{_SITE}$"
"""Matches URLs to which `normalize` only adds a slash."""

_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):(?=/)(?://([^/?#]*))?([^#]*)")
_AUTHORITY = re.compile(r"([^@]*@)?(\[[^]@]*\]|[^:@]*)(?::\+?0*([0-9]{1,9})|:)?")
_DEFAULT_PORTS = {"http": "80", "https": "443", "ftp": "21"}
_RESPELLED = re.compile(r"%([0-9a-fA-F]{2})|[^!$&-;=?-Z\\_a-z~]")
_STRAY_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")


def normalize(text: str) -> str | None:
    """None for text that does not start with a scheme. A URL that Nutch cannot parse stays as it is."""
    if not (url := _URL.match(text)):
        return None
    if not (authority := _AUTHORITY.fullmatch(url[2] or "")):
        return text
    scheme, (login, host, port), file = url[1].lower(), authority.groups(""), _escaped(url[3])
    if scheme in _DEFAULT_PORTS:
        host = unquote_plus(host).lower() if "%" in host else host.lower()
    if scheme in _DEFAULT_PORTS or scheme == "file":
        file = _without_dot_segments(file)
    if scheme not in _DEFAULT_PORTS and (scheme, file) == (url[1], url[3]):
        return text
    login = "" if scheme in ("http", "https") else login
    port = "" if port in ("", _DEFAULT_PORTS.get(scheme)) else f":{port}"
    return f"{scheme}://{login}{host}{port}{file}" if host else f"{scheme}:{file}"


def _escaped(file: str) -> str:
    """As in Nutch, a `%` is escaped only if it lacks two hex digits after the other escapes are undone."""
    if not _RESPELLED.search(file):
        return file
    return _STRAY_PERCENT.sub("%25", _RESPELLED.sub(_respelled, file))


def _respelled(found: re.Match[str]) -> str:
    """`quote` leaves only letters, digits and `-._~` unescaped, which are the characters that Nutch unescapes."""
    return quote(bytes.fromhex(found[1]) if found[1] else found[0], safe="" if found[1] else "%")


def _without_dot_segments(file: str) -> str:
    """Nutch asks `java.net.URI`, which also joins repeated slashes, and refuses a backslash."""
    path, mark, query = file.partition("?")
    if ("/." in path or "//" in path) and "\\" not in file:
        kept: list[str] = []
        for segment in path.split("/"):
            is_folder = True
            if segment == ".." and kept and kept[-1] != "..":
                kept.pop()
            elif segment not in ("", "."):
                kept.append(segment)
                is_folder = False
        path = "".join(f"/{segment}" for segment in kept) + ("/" if is_folder else "")
        file = re.sub(r"^(?=/\.\.(?:/|$))(?:/\.\.)+", "", path + mark + query)
    return file if file.startswith("/") else f"/{file}"
