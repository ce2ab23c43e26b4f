"""The ways to log in to Atlas. Each makes the Authorization header of one request."""

import re
from abc import ABC, abstractmethod
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path

from nutch_bridge.errors import UsageError


class Login(ABC):
    @property
    @abstractmethod
    def identity(self) -> str:
        """Completes the sentence "Logged in ...". It holds no secret."""

    @property
    @abstractmethod
    def remedy(self) -> str:
        """What to do if the server refuses it."""

    @abstractmethod
    def authorization(self, hostname: str) -> str | None: ...

    def renew(self) -> bool:
        """Called after a refusal. Returns whether the next header will differ, and so is worth a try."""
        return False


class Anonymous(Login):
    identity = "with no password or token"
    remedy = "Set ATLAS_USERNAME and ATLAS_PASSWORD, or ATLAS_TOKEN, or use --kerberos."

    def authorization(self, hostname: str) -> None:
        return None


@dataclass(frozen=True)
class Password(Login):
    username: str
    password: str = field(repr=False)

    remedy = "Check ATLAS_USERNAME and ATLAS_PASSWORD."

    @property
    def identity(self) -> str:
        return f"as {self.username}"

    def authorization(self, hostname: str) -> str:
        return f"Basic {b64encode(f'{self.username}:{self.password}'.encode(errors='surrogateescape')).decode()}"


@dataclass(frozen=True)
class Token(Login):
    """A bearer token, or the file that holds one. The file is read for each request, so it can be renewed."""

    source: str | Path = field(repr=False)

    identity = "with a bearer token"
    remedy = "The token in ATLAS_TOKEN or ATLAS_TOKEN_FILE may have expired, or be for another service."

    def __post_init__(self) -> None:
        self.authorization("")

    def authorization(self, hostname: str) -> str:
        text = read_secret(self.source, "ATLAS_TOKEN_FILE") if isinstance(self.source, Path) else self.source
        if not (token := re.fullmatch(r"\s*(?:Bearer +)?([!#-&(-z|~]+)\s*", text)):
            raise UsageError("ATLAS_TOKEN or ATLAS_TOKEN_FILE must hold a token alone, with no quotes or spaces")
        return f"Bearer {token[1]}"


def read_secret(path: Path, setting: str) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:  # without the path, which may be the secret itself
        raise UsageError(f"The file that {setting} names cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise UsageError(f"{setting} names {path}, which is not UTF-8 text") from None
