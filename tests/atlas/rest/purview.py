"""A front for the real Atlas that has Purview's addresses and logins, and refuses what Microsoft's SDK would not send.

It shows that the bridge keeps to the published API. It cannot show what Purview does with a request.
"""

import inspect
import json
import re
from base64 import b64encode
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qs, urlsplit

from azure.purview.datamap import models
from azure.purview.datamap._configuration import DataMapClientConfiguration
from azure.purview.datamap.operations import _operations

from tests.rigs.atlas import AtlasServer
from tests.rigs.proxy import Reply

TENANT, CLIENT, SECRET = "tenant-1", "client-1", "s3cret & more"

_BODIES = {
    "/entity/bulk": models.AtlasEntitiesWithExtInfo,
    "/relationship": models.AtlasRelationship,
    "/types/typedefs": models.AtlasTypesDef,
}


def _operations_of_the_sdk():
    """The method, path pattern and query parameters in each of its generated request builders."""
    builders = re.findall(r'_url = "(.*?)"(.*?)HttpRequest\(method="(\w+)"', inspect.getsource(_operations), re.DOTALL)
    for path, code, method in builders:
        yield method, "/datamap/api" + re.sub("{.*?}", "[^/]+", path), set(re.findall(r'_params\["(.*?)"\]', code))


_OPERATIONS = list(_operations_of_the_sdk())
_VERSION = DataMapClientConfiguration("unused", credential="unused", authentication_policy="unused").api_version


def departures_from_the_sdk(request):
    url = urlsplit(request.path)
    query = {re.sub(r"attr_\d+", "attr_N", name): values for name, values in parse_qs(url.query).items()}
    known = [q for method, path, q in _OPERATIONS if method == request.method and re.fullmatch(path, url.path)]
    if not known:
        yield f"no operation {request.method} {url.path}"
        return
    yield from (f"no parameter {name} for {url.path}" for name in query.keys() - known[0])
    if query.get("api-version") != ([_VERSION] if "api-version" in known[0] else None):
        yield f"the wrong api-version for {request.method} {url.path}"
    if request.body:
        yield from _unknown_fields(json.loads(request.body), _BODIES[url.path.removeprefix("/datamap/api/atlas/v2")])


def _unknown_fields(value, model):
    model()  # which fills in its table of fields
    fields = {rest._rest_name: name for name, rest in model._attr_to_rest_field.items()}
    for key, part in value.items():
        if key not in fields:
            yield f"no field {key} in {model.__name__}"
        elif inner := re.search(r"_models\.(\w+)", str(model.__annotations__[fields[key]])):
            for item in part if isinstance(part, list) else [part]:
                if isinstance(item, dict):
                    yield from _unknown_fields(item, getattr(models, inner[1]))


def json_reply(status, body):
    return Reply(status, json.dumps(body).encode(), (("Content-Type", "application/json"),))


@dataclass
class PurviewFront:
    """A `fault` for the proxy rig. It is also Microsoft Entra's token endpoint."""

    atlas: AtlasServer
    lifetime: int = 3600
    tokens: list[str] = field(default_factory=list)
    revoked: set[str] = field(default_factory=set)
    departures: list[str] = field(default_factory=list)

    def __call__(self, request, relay):
        if request.path == f"/{TENANT}/oauth2/v2.0/token":
            return self._token({name: value for name, [value] in parse_qs(request.body.decode()).items()})
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self.tokens or token in self.revoked:
            return json_reply(401, {"error": {"code": "Unauthenticated", "message": "Invalid token"}})
        if departures := list(departures_from_the_sdk(request)):
            self.departures += departures
            return json_reply(400, {"errorCode": "RequestInvalid", "errorMessage": departures[0]})
        reply = relay(self._for_atlas(request))
        return replace(reply, headers=tuple(header for header in reply.headers if header[0] != "Set-Cookie"))

    def _token(self, form):
        grant = {"grant_type": "client_credentials", "client_id": CLIENT, "scope": "https://purview.azure.net/.default"}
        if not grant.items() <= form.items() or SECRET not in (form.get("client_secret"), form.get("client_assertion")):
            return json_reply(401, {"error": "invalid_client", "error_description": "AADSTS7000215: Invalid secret."})
        self.tokens.append(f"token-{len(self.tokens)}")
        return json_reply(200, {"token_type": "Bearer", "expires_in": self.lifetime, "access_token": self.tokens[-1]})

    def _for_atlas(self, request):
        login = b64encode(f"{self.atlas.username}:{self.atlas.password}".encode()).decode()
        body = request.body
        if request.path.endswith("/relationship"):  # Atlas 2.1 fails without it
            body = json.dumps(json.loads(body) | {"propagateTags": "NONE"}).encode()
        headers = request.headers | {"Authorization": f"Basic {login}"}
        return replace(request, path=request.path.removeprefix("/datamap"), headers=headers, body=body)
