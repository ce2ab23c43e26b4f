"""Catalog Apache Nutch crawls in Apache Atlas, with no JVM."""

lazy from nutch_bridge.atlas.connection import Connection
lazy from nutch_bridge.atlas.sync.publishing import publish
lazy from nutch_bridge.catalog.crawl import CrawlCatalog
lazy from nutch_bridge.catalog.opening import open_catalog
lazy from nutch_bridge.catalog.selection import HostSelection
lazy from nutch_bridge.catalog.whereabouts import Whereabouts
lazy from nutch_bridge.errors import BridgeError
lazy from nutch_bridge.explaining.explainer import explain
lazy from nutch_bridge.importing import import_crawl
lazy from nutch_bridge.monitoring.judging import health
lazy from nutch_bridge.records.crawldb import read_crawldb
lazy from nutch_bridge.scanning.scanner import scan
lazy from nutch_bridge.takedown.verifier import verify_gone

__all__ = [
    "BridgeError",
    "Connection",
    "CrawlCatalog",
    "HostSelection",
    "Whereabouts",
    "explain",
    "health",
    "import_crawl",
    "open_catalog",
    "publish",
    "read_crawldb",
    "scan",
    "verify_gone",
]
