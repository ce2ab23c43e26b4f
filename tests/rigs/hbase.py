"""A real HBase on loopback, in one process with its own ZooKeeper, as a store for Atlas."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.rigs import java, maven
from tests.rigs.atlas import AtlasServer, running_atlas
from tests.rigs.hdfs import write_site
from tests.rigs.server import LOOPBACK, free_ports, running

_SERVER = "org.apache.hbase:hbase-server:2.4.18"


@contextmanager
def running_atlas_on_hbase(*, is_timed: bool = False) -> Iterator[AtlasServer]:
    """An Atlas whose graph and audit log are in a new HBase, as in production. It is ready in about 70 s."""
    zookeeper, master, region_server = free_ports(3)
    with tempfile.TemporaryDirectory(prefix="hbase-") as folder:
        home = Path(folder)
        site = {
            "rootdir": (home / "root").as_uri(),
            "tmp.dir": home / "tmp",
            "zookeeper.quorum": LOOPBACK,
            "zookeeper.property.clientPort": zookeeper,
            "master.port": master,
            "regionserver.port": region_server,
            "unsafe.stream.capability.enforce": "false",  # a local disk cannot promise what HDFS does
            "wal.provider": "filesystem",
            **dict.fromkeys(("master.ipc.address", "regionserver.ipc.address"), LOOPBACK),
            **dict.fromkeys(("master.hostname", "unsafe.regionserver.hostname"), "localhost"),
            **dict.fromkeys(("master.info.port", "regionserver.info.port"), -1),
        }
        write_site(home / "hbase-site.xml", {f"hbase.{name}": value for name, value in site.items()})
        command = [
            *(java.jdk8() / "java", "-Xmx2g", "-Djava.net.preferIPv4Stack=true", java.LOG_TO_STDERR),
            *(() if is_timed else java.SHORT_LIVED),
            *("-cp", f"{home}:{maven.classpath(_SERVER)}", "org.apache.hadoop.hbase.master.HMaster", "start"),
        ]
        with (
            running(command, ready=lambda: _listens(region_server), log=home / "hbase.log", timeout=120),
            running_atlas(
                properties=_atlas_properties(zookeeper), conf_files=[home / "hbase-site.xml"], is_timed=is_timed
            ) as server,
        ):
            yield server


def _listens(port: int) -> bool:
    socket.create_connection((LOOPBACK, port), timeout=5).close()
    return True


def _atlas_properties(zookeeper: int) -> dict[str, str]:
    return {
        "atlas.graph.storage.backend": "hbase2",
        "atlas.graph.storage.hostname": LOOPBACK,
        "atlas.graph.storage.port": str(zookeeper),
        "atlas.graph.storage.hbase.table": "atlas",
        "atlas.graph.storage.hbase.regions-per-server": "1",
        "atlas.graph.storage.hbase.compression-algorithm": "NONE",
        "atlas.EntityAuditRepository.impl": "org.apache.atlas.repository.audit.HBaseBasedAuditRepository",
        "atlas.audit.hbase.tablename": "atlas_audit",
        "atlas.audit.hbase.zookeeper.quorum": LOOPBACK,
        "atlas.audit.hbase.zookeeper.property.clientPort": str(zookeeper),
    }
