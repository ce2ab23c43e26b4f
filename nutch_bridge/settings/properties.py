"""`atlas-application.properties`, the file that Atlas's own clients read."""

import os
import re
from functools import cached_property
from pathlib import Path

lazy import javaproperties

from nutch_bridge.errors import UsageError


class Properties:
    @property
    def path(self) -> Path:
        return Path(os.environ.get("ATLAS_CONF_DIR") or "/etc/atlas/conf", "atlas-application.properties")

    def values(self, name: str) -> list[str]:
        """Commas and repeated keys make a list, and `${name}` stands for another property or a variable."""

        def expand(reference: re.Match[str]) -> str:
            kind, key = reference.groups()
            value = os.environ.get(key) if kind else dict(self._pairs).get(key.lower())
            if value is None or "${" in value:
                raise UsageError(f"{name} in {self.path} refers to {reference[0]}, which has no plain value")
            return value.strip()

        texts = (text for key, text in self._pairs if key == name.lower())
        values = [value for text in texts for value in split(re.sub(r"\$\{(env:)?([^}]*)\}", expand, text))]
        if any(value[0] in "\"'" for value in values):
            raise UsageError(f"{name} in {self.path} is in quotes, which Java takes as part of the value")
        if any("\N{REPLACEMENT CHARACTER}" in value for value in values):
            raise UsageError(f"{name} in {self.path} is not UTF-8 text. Save the file as UTF-8")
        return values

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        path = self.path
        if os.environ.get("ATLAS_CONF_DIR") and not os.path.isdir(path.parent):  # noqa: PTH112
            raise UsageError(f"ATLAS_CONF_DIR is {path.parent}, which is not a directory")
        if not os.path.exists(path):  # noqa: PTH110
            return []
        try:
            pairs = javaproperties.loads(path.read_text("utf-8-sig", "replace"), object_pairs_hook=list)
        except (OSError, ValueError) as error:
            raise UsageError(f"{path} cannot be read: {error}") from error
        if pairs and not any(key.lower().startswith("atlas.") for key, _ in pairs):
            raise UsageError(f"{path} sets no atlas.* property. It must be UTF-8 text with lines of name=value")
        return [(key.lower(), value) for key, value in pairs]


def split(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
