"""What only Azure or ViewFS has."""

import pytest

from nutch_bridge import scan, verify_gone
from nutch_bridge.errors import CrawlError, UsageError
from tests import truth
from tests.hadoop.fs.counts import host_counts
from tests.rigs import clouds
from tests.rigs.server import LOOPBACK

CRAWL = truth.CRAWLS / "research"
HOST = f"{clouds.ACCOUNT}.blob.core.test"
TABLE = "fs.viewfs.mounttable.default"


@pytest.fixture
def on_azurite(azure, monkeypatch):
    monkeypatch.setenv("NUTCH_BRIDGE_AZURE_ENDPOINT", f"{LOOPBACK}:{azure.port}")
    return azure


def test_wasb_with_its_folder_markers_and_the_key_in_core_site(on_azurite, hadoop_conf):
    for folder in [CRAWL, *filter(lambda path: path.is_dir(), sorted(CRAWL.rglob("*")))]:
        on_azurite.write(f"/{folder.relative_to(CRAWL.parent)}", b"", hdi_isfolder="true")
    on_azurite.upload(CRAWL, "/research")
    hadoop_conf({f"fs.azure.account.key.{HOST}": clouds.AZURE_KEY})
    catalog = scan(f"wasbs://{clouds.BUCKET}@{HOST}/research", "x")
    assert (host_counts(catalog), catalog.skipped) == (truth.host_counts("research"), ())
    assert catalog.segments["segment_name"].to_pylist() == sorted(truth.segments("research"))


def test_a_wrong_key_is_named_and_not_shown(on_azurite, monkeypatch):
    monkeypatch.setenv("AZURE_STORAGE_KEY", key := "d3Jvbmcta2V5")
    with pytest.raises(CrawlError, match="Set AZURE_STORAGE_KEY") as failure:
        scan(f"abfs://{clouds.BUCKET}@{HOST}/research", "x")
    assert key not in str(failure.value)


def test_a_crawl_whose_folders_are_mounted_from_different_places(hadoop_conf, tmp_path):
    (tmp_path / "rest/crawl").mkdir(parents=True)
    (tmp_path / "rest/crawl/crawldb").symlink_to(CRAWL / "crawldb")
    mounts = {"link./crawl/segments": CRAWL / "segments", "linkFallback": tmp_path / "rest"}
    hadoop_conf({"fs.defaultFS": "viewfs:///"} | {f"{TABLE}.{key}": path.as_uri() for key, path in mounts.items()})
    catalog = scan("/crawl", "x")
    assert (host_counts(catalog), catalog.sources.segments) == (
        truth.host_counts("research"),
        "viewfs:///crawl/segments",
    )
    assert len(catalog.segments) == len(truth.segments("research"))
    steps = verify_gone("example.edu", "viewfs:/crawl").steps
    assert "hadoop fs -rm -r -f -skipTrash viewfs:///crawl/crawldb/old" in steps[1].text


@pytest.mark.parametrize(
    ("properties", "cause"), [({}, "no mount table default"), ({f"{TABLE}.linkNfly../a": "file:///a"}, "not supported")]
)
def test_a_view_that_cannot_be_followed_is_refused(hadoop_conf, properties, cause):
    hadoop_conf(properties)
    with pytest.raises(UsageError, match=cause):
        scan("viewfs:///a", "x")
