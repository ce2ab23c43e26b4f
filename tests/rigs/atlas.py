"""A real Apache Atlas on loopback, empty but for the base types. Any number can run at once."""

import hashlib
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import javaproperties
import requests

from tests.rigs import atlas_distribution, java
from tests.rigs.programs import MissingPrerequisite
from tests.rigs.server import LOOPBACK, free_ports, running

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class AtlasServer:
    url: str
    username: str = "admin"
    password: str = "admin-secret"
    # The second user is in the group DATA_STEWARD, which matters only with an authorizer.
    steward_username: str = "steward"
    steward_password: str = "steward-secret"
    pid: int | None = None

    @property
    def settings(self) -> dict[str, str]:
        """The environment variables that point nutch-bridge at this server."""
        return {"ATLAS_URL": self.url, "ATLAS_USERNAME": self.username, "ATLAS_PASSWORD": self.password}

    def get(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        return self.call("GET", path, params=params)

    def call(self, method: str, path: str, **content: Any) -> Any:
        """The JSON from a path below /api/atlas/v2. A reply with an error status raises an OSError."""
        url, login = f"{self.url}/api/atlas/v2{path}", (self.username, self.password)
        reply = requests.request(method, url, auth=login, timeout=120, **content)
        reply.raise_for_status()
        return reply.json()

    def entity(self, type_name: str, qualified_name: str) -> dict[str, Any]:
        params = {"attr:qualifiedName": qualified_name, "minExtInfo": True}
        return self.get(f"/entity/uniqueAttribute/type/{type_name}", params)["entity"]

    def is_ready(self) -> bool:
        return bool(self.get("/types/typedef/name/DataSet"))


def eventually(ask: Callable[[], Any], expected: Any) -> Any:
    """The answer of a search, as soon as it is the expected one, or else after 20 s. Search lags behind writes."""
    deadline = time.monotonic() + 20
    while (answer := ask()) != expected and time.monotonic() < deadline:
        time.sleep(0.2)
    return answer


@contextmanager
def running_atlas(
    *,
    properties: Mapping[str, str] | None = None,
    jvm_options: Sequence[str] = (),
    is_timed: bool = False,
    conf_files: Sequence[Path] = (),
    more_users: Sequence[str] = (),
) -> Iterator[AtlasServer]:
    """Start a new Atlas, in about 30 s. `properties` override those in atlas-application.properties.

    Each of `more_users` has its name as its password. A server that `is_timed` starts later, and runs faster once warm.
    """
    jdk = java.jdk8()  # Atlas 2.1 changes Field.modifiers by reflection, which later JDKs forbid
    distribution = atlas_distribution.distribution()
    classpath = java.compiled(_HERE / "LoopbackAtlas.java", jdk, atlas_distribution.classpath())
    port, zookeeper_port, kafka_port = free_ports(3)
    server = AtlasServer(f"http://{LOOPBACK}:{port}")
    addresses = {
        "atlas.server.http.port": str(port),
        "atlas.rest.address": server.url,
        "atlas.kafka.zookeeper.connect": f"{LOOPBACK}:{zookeeper_port}",
        "atlas.kafka.bootstrap.servers": f"{LOOPBACK}:{kafka_port}",
    }
    with tempfile.TemporaryDirectory(prefix="atlas-") as folder:
        home = Path(folder)
        shutil.copytree(distribution / "home", home, dirs_exist_ok=True)
        _configure(home / "conf", server, {**addresses, **(properties or {})})
        with (home / "conf" / "users-credentials.properties").open("a") as users:
            users.writelines(_user(name, name, "USER") for name in more_users)
        for file in conf_files:
            shutil.copy(file, home / "conf")
        command = [
            jdk / "java",
            *_jvm_options(home),
            *(() if is_timed else java.SHORT_LIVED),
            *jvm_options,
            *("-cp", f"{home}/conf:{classpath}", "LoopbackAtlas"),
            *("-app", distribution / "webapp", "-port", str(port)),
        ]
        with running(command, ready=server.is_ready, log=home / "atlas.log", timeout=300) as process:
            yield AtlasServer(server.url, pid=process.pid)


def _configure(conf: Path, server: AtlasServer, overrides: Mapping[str, str]) -> None:
    conf.mkdir()
    defaults = javaproperties.loads((_HERE / "atlas-application.properties").read_text())
    (conf / "atlas-application.properties").write_text(javaproperties.dumps({**defaults, **overrides}))
    (conf / "users-credentials.properties").write_text(
        _user(server.username, server.password, "ADMIN")
        + _user(server.steward_username, server.steward_password, "DATA_STEWARD")
    )


def _user(name: str, password: str, group: str) -> str:
    salted = f"{password}{{{name}}}"
    return f"{name}={group}::{hashlib.sha256(salted.encode()).hexdigest()}\n"


def _jvm_options(home: Path) -> list[str]:
    return [
        "-Xmx4g",
        "-Djava.net.preferIPv4Stack=true",
        f"-Djava.io.tmpdir={home}",
        java.LOG_TO_STDERR,
        f"-Datlas.home={home}",
        f"-Datlas.conf={home}/conf",
        f"-Datlas.data={home}/data",
        f"-Datlas.log.dir={home}/logs",
        f"-Dembedded.solr.directory={home}",
    ]


def main() -> None:
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    print("Starting Atlas. It takes about 30 s; the first start also downloads 400 MB.", file=sys.stderr)
    try:
        with suppress(KeyboardInterrupt), running_atlas() as server:
            for name, value in {**server.settings, "NUTCH_BRIDGE_TEST_ATLAS": server.url}.items():
                print(f"export {name}={value}", flush=True)
            print("Atlas is ready. Ctrl-C stops it and deletes its data.", file=sys.stderr)
            signal.pause()
    except MissingPrerequisite as missing:
        sys.exit(f"error: {missing}")


if __name__ == "__main__":
    main()
