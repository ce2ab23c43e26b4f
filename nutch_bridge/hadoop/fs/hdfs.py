"""An HDFS cluster: its address, the client that reads it, and the remedies for its errors."""

import re
from dataclasses import dataclass
from importlib.util import find_spec

from pyarrow import fs

from nutch_bridge.errors import UsageError
from nutch_bridge.hadoop.fs.backend import Backend, Clients, Site
from nutch_bridge.hadoop.fs.hdfs_libhdfs import Libhdfs
from nutch_bridge.hadoop.fs.hdfs_native import Native
from nutch_bridge.hadoop.fs.hdfs_pydoop import Pydoop

CLIENTS = {"native": Native, "pydoop": Pydoop, "libhdfs": Libhdfs}
_DEFAULT_PORT = 8020
_AUTHORITY = re.compile(r"(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\])(?::(?P<port>[1-9]\d{0,4}))?")
_PACKAGES = {"native": "hdfs_native", "pydoop": "pydoop"}
_SET_UP = {
    "native": "In nutch-bridge's checkout, run: pip install '.[hdfs]'",
    "pydoop": "Build pydoop with scripts/build-pydoop, with hadoop on PATH and JAVA_HOME set",
    "libhdfs": "Put hadoop on PATH, set JAVA_HOME, and name the folder of libhdfs.so in ARROW_LIBHDFS_DIR",
}


@dataclass(frozen=True)
class HdfsBackend(Backend):
    host: str = ""
    port: int = 0
    """0 if the host is a name service."""
    client: str = "native"
    is_kerberized: bool = False
    is_remote = True

    def connect(self) -> fs.FileSystem:
        try:
            return fs.PyFileSystem(CLIENTS[self.client](self.host, self.port))
        except ImportError as error:
            raise OSError(f"the {self.client} client cannot be loaded: {error}") from error

    def remedy(self, error: Exception) -> str:
        # The clients with a JVM give nothing but an errno, which is 255 for most faults.
        text, is_denied = str(error), isinstance(error, PermissionError)
        if isinstance(error.__cause__, ImportError):
            return _SET_UP[self.client]
        if isinstance(error, FileNotFoundError):
            return "If a Nutch job is running, try again when it has ended"
        if re.search("SASL|GSS|SIMPLE authentication", text):
            conf = "" if self.is_kerberized else "set HADOOP_CONF_DIR to its configuration and "
            return f"The cluster uses Kerberos: {conf}get a ticket with kinit"
        if is_denied and self.is_kerberized:
            return "Get a ticket with kinit, for a user who may read it"
        if is_denied:
            return "Set HADOOP_USER_NAME to a user who may read it or, for a cluster with Kerberos, set HADOOP_CONF_DIR"
        where = f"at {self.host}:{self.port}" if self.port else f"of {self.host}"
        login = (
            "kinit has given you a ticket" if self.is_kerberized else "HADOOP_CONF_DIR is set if it has HA or Kerberos"
        )
        return f"Check that the NameNode {where} and its DataNodes can be reached, and that {login}"


def backend(scheme: str, authority: str, clients: Clients, site: Site) -> HdfsBackend:
    address = _AUTHORITY.fullmatch(authority)
    if not address or int(address["port"] or 0) >= 1 << 16:
        raise UsageError("a path on HDFS is like hdfs://namenode:8020/crawl, unless HADOOP_CONF_DIR names the cluster")
    is_name_service = site.get(f"dfs.ha.namenodes.{address['host']}")
    port = 0 if is_name_service else int(address["port"] or _DEFAULT_PORT)
    return HdfsBackend(f"hdfs://{authority}", address["host"], port, _choose(clients.hdfs), site.is_kerberized)


def _choose(client: str) -> str:
    if client == "auto":
        client = next((name for name, package in _PACKAGES.items() if find_spec(package)), "native")
    if client not in CLIENTS:
        raise UsageError(f"the HDFS client must be auto, native, pydoop or libhdfs, not {client!r}")
    if client in _PACKAGES and not find_spec(_PACKAGES[client]):
        raise UsageError(f"the {client} client for HDFS is not installed. {_SET_UP[client]}")
    return client
