"""Tests the way to Atlas step by step, writing nothing."""

from dataclasses import dataclass, replace

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.errors import CredentialError, ForbiddenError, LoginError
from nutch_bridge.atlas.model import Types, additions, missing_types, model_types, server_types
from nutch_bridge.atlas.rest.client import Client
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.errors import AtlasError
from nutch_bridge.wording import counted


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    """False if this would make an import fail."""
    message: str
    """What was found and, if anything can be better, what to do."""


def diagnose(connection: Connection) -> list[Finding]:
    """Tests the connection, the login and the model, and stops at the first failure."""
    server = " or ".join(connection.servers)
    try:
        with connect(replace(connection, failover_wait=0)) as client:
            server = client.server
            model = Finding("model", True, _model_state(server_types(client)))
            rights = _rights(client)
    except ForbiddenError as error:
        model, rights = Finding("model", False, str(error)), []
    except CredentialError as error:
        return [Finding("login", False, str(error))]
    except LoginError as error:
        return [Finding("connection", True, f"{server} answers."), Finding("login", False, str(error))]
    except AtlasError as error:
        return [Finding("connection", False, str(error))]
    role = ", and is the active server" if model.ok and len(connection.servers) > 1 else ""
    return [
        Finding("connection", True, f"{server} answers{role}."),
        Finding("login", True, f"Logged in {connection.chosen_login.identity}."),
        model,
        *rights,
    ]


def _rights(client: Client) -> list[Finding]:
    """Atlas answers for all types at once, so a Ranger policy for the bridge's types alone looks like none."""
    try:
        session = client.call("GET", "/admin/session") if client.release else {}
    except AtlasError:  # a gateway need not pass this on
        return []
    lacking = [
        f"entity-{verb}" for verb in ("create", "update") if session.get(f"atlas.entity.{verb}.allowed") is False
    ]
    text = f"This user lacks {' and '.join(lacking)}. Imports fail unless a policy grants that for the nutch_* types."
    return [Finding("rights", True, text)] if lacking else []


def _model_state(present: Types) -> str:
    wanted, install = model_types("extended"), "`nutch-bridge model install`"
    if lacking := additions(present, wanted):
        return f"Imports work. To store every attribute, run {install}, which extends {', '.join(lacking)}."
    if missing := missing_types(present, wanted):
        return (
            f"The next import creates {counted(len(missing), 'missing type')}. "
            f"If this user may not create types, an Atlas administrator must run {install}."
        )
    return "The extended model is installed."
