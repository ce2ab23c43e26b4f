"""A real HDFS on loopback, with one DataNode: plain, behind an HA name service, or Kerberized."""

import shutil
import socket
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from tests.rigs import java, maven, programs
from tests.rigs.kdc import Kdc
from tests.rigs.server import LOOPBACK, free_ports, running

NAME_SERVICE = "crawlers"
DATANODE_ALIAS = "127.0.0.2"
"""The DataNode's host name. It does not listen there, so a relay can, for clients that go by that name."""

_MODULES = ("common", "hdfs", "hdfs-client")
_NAMENODE = "org.apache.hadoop.hdfs.server.namenode.NameNode"
_DATANODE = "org.apache.hadoop.hdfs.server.datanode.DataNode"
_HA_ADMIN = "org.apache.hadoop.hdfs.tools.DFSHAAdmin"
_LOG_SETTINGS = "\nlog4j.logger.org.apache.hadoop.hdfs.server.{}=INFO"
_LOGGERS = ("namenode.NameNode", "datanode.DataNode")


def classpath() -> str:
    return maven.classpath(*(f"org.apache.hadoop:hadoop-{module}:3.5.0" for module in _MODULES))


@dataclass(frozen=True)
class Hdfs:
    url: str
    """Its `fs.defaultFS`."""
    conf: Path
    """What HADOOP_CONF_DIR names. A plain cluster can also be reached by its URL alone."""
    datanode_port: int
    kdc: Kdc | None = None

    @cached_property
    def client(self) -> Any:
        """An `hdfs_native.Client`, for writing. On a Kerberized cluster this process needs a ticket."""
        from hdfs_native import Client

        return Client(self.url, config_dir=str(self.conf))

    def upload(self, folder: Path, path: str | None = None) -> str:
        """Copy a folder as `hdfs dfs -put` does, without its `.crc` files, and return the copy's URL."""
        path = path or f"/{uuid.uuid4().hex[:8]}/{folder.name}"
        self.client.mkdirs(path, create_parent=True)

        def put(source: Path) -> None:
            target = path / source.relative_to(folder)
            self.client.mkdirs(str(target if source.is_dir() else target.parent), create_parent=True)
            if source.is_file() and not source.match(".*.crc"):
                with source.open("rb") as original, self.client.create(str(target)) as copy:
                    shutil.copyfileobj(original, copy, 8 << 20)

        with ThreadPoolExecutor(64) as pool:  # closing a file mostly means sleeping for half a second
            list(pool.map(put, folder.rglob("*")))
        return self.url + path

    def make_active(self, namenode: str, *, instead_of: str | None = None) -> None:
        """Of an HA cluster's `nn1` and `nn2`."""
        if instead_of:
            programs.run(*self.java(_HA_ADMIN), "-transitionToStandby", instead_of)
        programs.run(*self.java(_HA_ADMIN), "-transitionToActive", namenode)

    @property
    def jvm_options(self) -> list[str]:
        """For its daemons and its clients. With a hosts file, a JVM asks no name server."""
        home = self.conf.parent
        files = [f"-Djdk.net.hosts.file={home}/hosts", f"-Dlog4j.configuration=file:{home}/log4j.properties"]
        scratch = [f"-Djava.io.tmpdir={home}", f"-XX:ErrorFile={home}/crash.log"]
        return [*files, *scratch, *([self.kdc.jvm_option] if self.kdc else [])]

    def java(self, main_class: str) -> list[str]:
        return [
            str(java.system_jdk() / "java"),
            *("-Xmx512m", *java.SHORT_LIVED, "-Djava.net.preferIPv4Stack=true"),
            *self.jvm_options,
            *("-cp", f"{self.conf}:{classpath()}", main_class),
        ]


@contextmanager
def running_hdfs(*, ha: bool = False, kdc: Kdc | None = None) -> Iterator[Hdfs]:
    """Start a new HDFS, in about 10 s. With `ha`, the active NameNode is `nn2`, which a client tries last."""
    with tempfile.TemporaryDirectory(prefix="hdfs-") as folder, ExitStack() as daemons:
        home = Path(folder)
        ports = iter(free_ports(9))
        address = NAME_SERVICE if ha else f"localhost:{next(ports)}"
        hdfs = Hdfs(f"hdfs://{address}", home / "conf", next(ports), kdc)
        _configure(hdfs, ports, _name_service(home, ports) if ha else {})

        def start(name: str, command: list[str], sign: str) -> None:
            log = home / f"{name}.log"
            daemons.enter_context(running(command, ready=lambda: sign in log.read_text(), log=log, timeout=180))

        def namenode(name: str) -> list[str]:
            identity = [f"-Ddfs.ha.namenode.id={name}"] if ha else []
            return [*hdfs.java(_NAMENODE), f"-Ddfs.namenode.name.dir={home / name}", *identity]

        programs.run(*namenode("nn1"), "-format", "-force", "-nonInteractive")
        if ha:
            shutil.copytree(home / "nn1", home / "nn2")
        for name in ("nn1", "nn2") if ha else ("nn1",):
            start(name, namenode(name), "NameNode RPC up at")
        if ha:
            hdfs.make_active("nn2")
        start("datanode", hdfs.java(_DATANODE), "Successfully sent block report")
        yield hdfs


def write_site(file: Path, properties: Mapping[str, object]) -> None:
    """One of Hadoop's `*-site.xml` files."""
    entry = "<property><name>{}</name><value>{}</value></property>\n"
    entries = "".join(entry.format(name, escape(str(value))) for name, value in properties.items())
    file.write_text(f"<configuration>\n{entries}</configuration>\n")


def _configure(hdfs: Hdfs, ports: Iterator[int], more: Mapping[str, object]) -> None:
    home = hdfs.conf.parent
    for name in ("hdfs", "datanode", "static"):  # the daemons do not start without their web pages' folders
        (hdfs.conf / "webapps" / name).mkdir(parents=True)
    quiet = Path(java.__file__).with_name("log4j.properties").read_text()
    (home / "log4j.properties").write_text(quiet + "".join(map(_LOG_SETTINGS.format, _LOGGERS)))
    (home / "hosts").write_text(f"{LOOPBACK} localhost {socket.gethostname()}\n")
    listeners = ("namenode.http-address", "datanode.http.address", "datanode.ipc.address")
    core = {"fs.defaultFS": hdfs.url, "hadoop.tmp.dir": home / "data"}
    site = {
        **{f"dfs.{name}": f"{LOOPBACK}:{next(ports)}" for name in listeners},
        "dfs.datanode.address": f"{LOOPBACK}:{hdfs.datanode_port}",
        "dfs.datanode.hostname": "localhost" if hdfs.kdc else DATANODE_ALIAS,
        "dfs.replication": 1,
        "dfs.namenode.safemode.extension": 0,
        "dfs.permissions.enabled": "false" if hdfs.kdc else "true",
    }
    if hdfs.kdc:
        core |= {"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": "privacy"}
        site |= _kerberos(hdfs.kdc)
    write_site(hdfs.conf / "core-site.xml", core)
    write_site(hdfs.conf / "hdfs-site.xml", {**site, **more})


def _name_service(home: Path, ports: Iterator[int]) -> dict[str, object]:
    (home / "edits").mkdir()
    addresses = [f"{kind}-address.{NAME_SERVICE}.{name}" for kind in ("rpc", "http") for name in ("nn1", "nn2")]
    provider = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
    return {
        "dfs.nameservices": NAME_SERVICE,
        f"dfs.ha.namenodes.{NAME_SERVICE}": "nn1,nn2",
        f"dfs.client.failover.proxy.provider.{NAME_SERVICE}": provider,
        "dfs.namenode.shared.edits.dir": (home / "edits").as_uri(),
        **{f"dfs.namenode.{name}": f"{LOOPBACK}:{next(ports)}" for name in addresses},
    }


def _kerberos(kdc: Kdc) -> dict[str, object]:
    daemons = ("namenode", "datanode")
    return {
        **{f"dfs.{daemon}.kerberos.principal": f"hdfs/localhost@{kdc.realm}" for daemon in daemons},
        **{f"dfs.{daemon}.keytab.file": kdc.keytab("hdfs/localhost") for daemon in daemons},
        "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{kdc.realm}",
        "dfs.web.authentication.kerberos.keytab": kdc.keytab("HTTP/localhost"),
        "dfs.block.access.token.enable": "true",
        "dfs.data.transfer.protection": "privacy",
        "ignore.secure.ports.for.testing": "true",
    }
