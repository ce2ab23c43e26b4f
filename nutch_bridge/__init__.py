"""Catalog Apache Nutch crawls in Apache Atlas, with no JVM."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nutch_bridge.atlas.connection import Connection
    from nutch_bridge.atlas.sync.publishing import publish
    from nutch_bridge.catalog.crawl import CrawlCatalog
    from nutch_bridge.catalog.selection import HostSelection
    from nutch_bridge.errors import BridgeError
    from nutch_bridge.explaining.explainer import explain
    from nutch_bridge.records.crawldb import read_crawldb
    from nutch_bridge.scanning.scanner import scan

__all__ = ["BridgeError", "Connection", "CrawlCatalog", "HostSelection", "explain", "publish", "read_crawldb", "scan"]

# Imported on first use, so that `--help` does not wait for numpy and Arrow.
_MODULES = {
    "BridgeError": "errors",
    "Connection": "atlas.connection",
    "CrawlCatalog": "catalog.crawl",
    "HostSelection": "catalog.selection",
    "explain": "explaining.explainer",
    "publish": "atlas.sync.publishing",
    "read_crawldb": "records.crawldb",
    "scan": "scanning.scanner",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
