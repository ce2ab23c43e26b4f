"""Hadoop's XML configuration files. They hold passwords, so no error quotes their text."""

import getpass
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException, ElementTree

from nutch_bridge.errors import BridgeError

MAX_BYTES = 4 << 20
"""The limit for one file. The largest that Hadoop or Nutch ships has under 300 KB."""
MAX_INCLUDES = 100
_MAX_SUBSTITUTIONS = 20  # Hadoop's own limit

_VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")
_ENVIRONMENT = re.compile(r"env\.(?P<name>.+?)(?:(?P<operator>:?-)(?P<default>.*))?")
_SYSTEM_PROPERTIES = {"user.name": getpass.getuser, "user.home": Path.home}


class ConfigurationError(BridgeError):
    """A configuration file is missing, unreadable or wrong."""


@dataclass(frozen=True)
class Configuration:
    values: Mapping[str, str] = field(repr=False)
    """As written, with their variables not yet filled in."""

    def get(self, name: str, default: str = "") -> str:
        """A value with `${other.property}` and `${env.NAME}` filled in.

        As in Hadoop, filling in stops at the first unknown variable, and the value is not trimmed.
        """
        value = self.values.get(name, default)
        for _ in range(_MAX_SUBSTITUTIONS):
            variable = _VARIABLE.search(value)
            if not variable or (found := self._variable(variable[1])) is None or variable[0] in found:
                return value
            value = value[: variable.start()] + found + value[variable.end() :]
        raise ConfigurationError(f"the property {name} needs over {_MAX_SUBSTITUTIONS} variables, or a loop of them")

    def resolved(self) -> dict[str, str]:
        """Every property that `get` can resolve. As in Hadoop, a broken property is an error only when asked for."""
        values = {}
        for name in self.values:
            with suppress(ConfigurationError):
                values[name] = self.get(name)
        return values

    def _variable(self, name: str) -> str | None:
        if name in _SYSTEM_PROPERTIES:
            with suppress(KeyError, OSError, RuntimeError):  # a container's user may have no name and no home
                return str(_SYSTEM_PROPERTIES[name]())
        if not (variable := _ENVIRONMENT.fullmatch(name)):
            return self.values.get(name)
        value = os.environ.get(variable["name"], variable["default"])
        return variable["default"] if variable["operator"] == ":-" and not value else value


def read_configuration(files: Iterable[Path]) -> Configuration:
    """The last value of a property wins, unless an earlier one is final. An empty value overrides nothing."""
    values: dict[str, str] = {}
    final: set[str] = set()
    for element in (element for file in files for element in _properties(file)):
        parts = element.attrib | {part.tag: part.text for part in element if part.text}
        name = parts.get("name", "").strip()
        if parts.get("value") and name not in final:
            values[name] = parts["value"]
        if parts.get("final") == "true":
            final.add(name)
    return Configuration(values)


def read_xml(file: Path, root_tag: str | None = None) -> Element:
    """A file's root element. Tags lose their namespaces, which Hadoop and Nutch ignore."""
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigurationError(f"{file} cannot be read: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise ConfigurationError(f"{file} is over the limit of {MAX_BYTES >> 20} MiB for a configuration file")
    try:
        root: Element = ElementTree.fromstring(data)
    except ParseError as error:
        line, column = error.position
        raise ConfigurationError(f"{file}, line {line}, column {column + 1}: {ErrorString(error.code)}") from None
    except DefusedXmlException:
        raise ConfigurationError(
            f"{file} declares an XML entity, which is not read. Replace it with its text"
        ) from None
    except LookupError, ValueError:
        raise ConfigurationError(f"{file} declares an encoding that cannot be read. Save it as UTF-8") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root_tag and root.tag != root_tag:
        raise ConfigurationError(f"{file} starts with <{root.tag}>, not <{root_tag}>")
    return root


def _properties(top: Path) -> Iterator[Element]:
    """The `property` elements in document order. An `xi:include` is replaced by the properties of its file."""
    pending, includes = [(top, read_xml(top, "configuration"))], 0
    while pending:
        file, element = pending.pop()
        if element.tag == "property":
            yield element
        elif element.tag != "include":
            pending += [(file, child) for child in reversed(element)]
        elif (includes := includes + 1) > MAX_INCLUDES:
            raise ConfigurationError(f"{top} has over {MAX_INCLUDES} includes, or a loop of them")
        else:
            pending.append(_included(file, element))


def _included(file: Path, include: Element) -> tuple[Path, Element]:
    href = re.sub(r"^file:(//(?=/))?", "", include.get("href", ""))
    if re.match(r"[a-zA-Z][\w+.-]*://", href):
        raise ConfigurationError(f"{file} includes a URL, and only local files are read")
    target = file.parent / href
    if os.path.isfile(target):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        return target, read_xml(target)
    if (fallback := include.find("fallback")) is None:
        raise ConfigurationError(f"{file} includes {target}, which is not a file")
    return file, fallback
