"""Tests the way to Atlas step by step, writing nothing."""

from dataclasses import dataclass, replace

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.errors import CredentialError, ForbiddenError, LoginError
from nutch_bridge.atlas.model import Types, additions, missing_types, model_types, server_types
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.errors import AtlasError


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
    except ForbiddenError as error:
        model = Finding("model", False, str(error))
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
    ]


def _model_state(present: Types) -> str:
    wanted, install = model_types("extended"), "`nutch-bridge model install`"
    if lacking := additions(present, wanted):
        return f"Imports work. To store every attribute, run {install}, which extends {', '.join(lacking)}."
    if missing := missing_types(present, wanted):
        return (
            f"Atlas lacks {len(missing)} of the {len(wanted)} types, which the next import creates. "
            f"If this user may not create types, an Atlas administrator must run {install}."
        )
    return "The extended model is installed."
