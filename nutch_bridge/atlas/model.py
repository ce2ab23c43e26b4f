"""The bridge's typedefs, and how they are merged into a server's."""

import json
import re
from pathlib import Path
from typing import Any, Literal

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.errors import ForbiddenError, RejectedError, TypesForbiddenError
from nutch_bridge.errors import UsageError
lazy from nutch_bridge.atlas.rest.client import Client
lazy from nutch_bridge.atlas.rest.connecting import connect

Model = Literal["standard", "extended"]
Typedef = dict[str, Any]
Types = dict[str, Typedef]
"""Entity and relationship definitions by name."""

_FILES = {
    "standard": ("7010-nutch_model.json",),
    "extended": ("7010-nutch_model.json", "7020-nutch_extensions.json"),
}
_SCHEMA_OPTION = "schemaAttributes"
_TYPE_EXISTS = "ATLAS-409-00-001"


def typedefs(model: Model = "extended") -> dict[str, list[Typedef]]:
    """The model, as Atlas's `/types/typedefs` takes it."""
    return _document(model_types(model))


def install(connection: Connection, *, model: Model = "extended", dry_run: bool = False) -> list[str]:
    """Bring the server's types up to the model, keeping what others added. Says what changed."""
    wanted = model_types(model)
    with connect(connection) as client:
        present = server_types(client)
        missing, lacking = missing_types(present, wanted), additions(present, wanted)
        if not dry_run:
            create_types(client, missing)
            _write(client, "PUT", {name: _merge(present[name], wanted[name]) for name in lacking})
    return [f"{name}: new type" for name in missing] + [
        f"{name}: new {', '.join(parts)}" for name, parts in lacking.items()
    ]


def model_types(model: Model) -> Types:
    if model not in _FILES:
        raise UsageError(f"model must be standard or extended, not {model!r}")
    packaged = Path(__file__).with_name("models")
    folder = packaged if packaged.is_dir() else Path(__file__).parents[2] / "models"  # a checkout
    types: Types = {}
    for file in _FILES[model]:
        for name, typedef in _by_name(json.loads((folder / file).read_bytes())).items():
            types[name] = _merge(types[name], typedef) if name in types else typedef
    return types


def server_types(client: Client) -> Types:
    """The server's definitions of those of the bridge's types that it has."""
    ours = model_types("extended").keys()
    found = _by_name(client.call("GET", "/v2/types/typedefs", {"servicetype": "nutch"}))
    if not ours <= found.keys():  # a type that was installed by hand may have no service type
        found = _by_name(client.get_all_typedefs())
    if not found and client.release >= (2, 2):  # Atlas always has types, but hides those that the user may not read
        raise ForbiddenError(
            f"This user may not read types in Atlas, which needs type-read. {client.how_to_get_rights}"
        )
    return {name: found[name] for name in ours if name in found}


def missing_types(present: Types, wanted: Types) -> Types:
    return {name: typedef for name, typedef in wanted.items() if name not in present}


def common_types(present: Types, wanted: Types) -> Types:
    """The types that both have, with the supertypes and attributes that both have, and the server's options."""
    return {
        name: typedef
        | {"options": present[name].get("options", {})}
        | {"superTypes": [s for s in typedef.get("superTypes", []) if s in present[name]["superTypes"]]}
        | {"attributeDefs": [a for a in _attributes(typedef) if a["name"] in attribute_names(present[name])]}
        for name, typedef in wanted.items()
        if name in present
    }


def additions(present: Types, wanted: Types) -> dict[str, list[str]]:
    """For each type that the server has, the attributes, supertypes and options that it lacks."""
    lacking = {
        name: [part for part in _parts(wanted[name]) if part not in _parts(typedef)]
        for name, typedef in present.items()
        if name in wanted
    }
    return {name: parts for name, parts in lacking.items() if parts}


def create_types(client: Client, types: Types) -> None:
    try:
        _write(client, "POST", types)
    except RejectedError as error:
        # Another importer was quicker, or this was the replay of a request whose reply was lost.
        if error.code != _TYPE_EXISTS or missing_types(server_types(client), types):
            raise


def attribute_names(typedef: Typedef) -> list[str]:
    """A type's own attributes, without the inherited ones."""
    return [attribute["name"] for attribute in _attributes(typedef)]


def _attributes(typedef: Typedef) -> list[dict[str, Any]]:
    return typedef.get("attributeDefs") or []


def _parts(typedef: Typedef) -> list[str]:
    return [
        *(f"supertype {name}" for name in typedef.get("superTypes", [])),
        *(f"option {name}" for name in typedef.get("options", {})),
        *(f"Schema column {name}" for name in _schema_columns(typedef)),
        *attribute_names(typedef),
    ]


def _schema_columns(typedef: Typedef) -> list[str]:
    """The attributes that the UI shows in a Schema tab. The option is a JSON list."""
    return re.findall(r'"(\w+)"', typedef.get("options", {}).get(_SCHEMA_OPTION, ""))


def _merge(base: Typedef, addition: Typedef) -> Typedef:
    """Only adds to `base`. Where both define something, `base` wins."""
    known = attribute_names(base)
    new_attributes = [new for new in _attributes(addition) if new["name"] not in known]
    columns = list(dict.fromkeys(_schema_columns(base) + _schema_columns(addition)))
    schema = {_SCHEMA_OPTION: json.dumps(columns)} if columns != _schema_columns(base) else {}
    merged = {
        "superTypes": list(dict.fromkeys(base.get("superTypes", []) + addition.get("superTypes", []))),
        "options": addition.get("options", {}) | base.get("options", {}) | schema,
        "attributeDefs": _attributes(base) + new_attributes,
    }
    return base | {key: value for key, value in merged.items() if value}


def _write(client: Client, method: str, types: Types) -> None:
    if not types:
        return
    try:
        client.call(method, "/v2/types/typedefs", json=_document(types))
    except ForbiddenError as error:
        raise TypesForbiddenError(
            f"This user may not create or change types in Atlas, and these need it: {', '.join(types)}. "
            "An Atlas administrator must run `nutch-bridge model install`."
        ) from error


def _by_name(document: dict[str, list[Typedef]]) -> Types:
    return {t["name"]: t for key in ("entityDefs", "relationshipDefs") for t in document.get(key, [])}


def _document(types: Types) -> dict[str, list[Typedef]]:
    return {
        "entityDefs": [typedef for typedef in types.values() if "endDef1" not in typedef],
        "relationshipDefs": [typedef for typedef in types.values() if "endDef1" in typedef],
    }
