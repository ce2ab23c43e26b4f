"""Fills a template. The page is one file, which loads nothing and runs no script but its own."""

import shlex
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from nutch_bridge.report import breakdowns, charts, formats
from nutch_bridge.report.hosts import script_json
from nutch_bridge.wording import counted, plain


def fill(template: str, **values: Any) -> str:
    style, script = _asset("report.css"), _asset("hosts.js")
    policy = (
        f"default-src 'none'; style-src {_policy_hash(style)}; script-src {_policy_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return _environment().get_template(template).render(style=style, script=script, policy=policy, **values)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("nutch_bridge.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formatters = ("number", "abbreviated", "change", "size", "share", "moment", "duration")
    environment.filters |= {name: getattr(formats, name) for name in formatters}
    environment.filters |= {"counted": counted, "script_json": script_json, "shell": shlex.quote, "whole": _whole}
    environment.globals.update(charts=charts, breakdowns=breakdowns)
    return environment


def _visible(value: Any) -> Any:
    return formats.visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _whole(text: str) -> Markup:
    """Text that is never shortened."""
    return escape(plain(text))


def _asset(name: str) -> Markup:
    return Markup(files("nutch_bridge.report").joinpath("templates", name).read_text("utf-8"))


def _policy_hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
