"""The errors of talking to Atlas."""

from nutch_bridge.atlas.result import SyncResult
from nutch_bridge.errors import AtlasError


class UnavailableError(AtlasError):
    """Atlas did not answer, or kept failing, through every retry."""


class NoReplyError(UnavailableError):
    """Nothing came back, not even an error."""


class BrokenReplyError(NoReplyError):
    """The connection broke where urllib3 does not retry: in TLS, or after the reply's headers."""


class TlsError(AtlasError):
    """One side does not trust the other."""


class LoginError(AtlasError):
    """Atlas, or a gateway before it, did not accept the login."""


class RedirectError(LoginError):
    """The server sent a redirect: it is a standby, or it wants a login in a browser."""


class CredentialError(AtlasError):
    """There is no ticket or token to log in with, so nothing was sent."""


class ForbiddenError(AtlasError):
    """The user lacks a right."""


class TypesForbiddenError(ForbiddenError):
    """The user may not create or change types."""


class RejectedError(AtlasError):
    """Atlas found fault with one request. Others may still succeed."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code
        """Atlas's error code, such as `ATLAS-409-00-004`."""


class GuardError(AtlasError):
    """The plan looks like a mistake, so nothing was written. `force` overrides it."""

    def __init__(self, message: str, plan: SyncResult) -> None:
        super().__init__(message)
        self.plan = plan


class NoSuchCrawlError(AtlasError):
    """Atlas has nothing of the crawl that was named."""
