"""What is taken from Nutch's configuration, and what never is."""

import shutil

import pytest

from nutch_bridge import BridgeError, scan
from nutch_bridge.catalog.crawl import Agent, Index
from nutch_bridge.catalog.store import Store
from nutch_bridge.scanning.declarations import declare
from tests.cli.program import run
from tests.nutch_conf import edit
from tests.truth import CRAWLS

CASES = CRAWLS.parent / "cases"


def indexes(conf, *names):
    return {index.name: index for index in declare(names, conf).indexes}


def turn_on(conf, plugins):
    edit(conf / "nutch-site.xml", "indexer-(solr|kafka)", plugins)


def add_property(conf, name, value):
    edit(conf / "nutch-site.xml", "</configuration>", f'<property name="{name}" value="{value}"/></configuration>')


def test_each_kind_of_writer_names_its_index(conf):
    turn_on(conf, "indexer-.*")
    assert {name: (index.kind, index.location) for name, index in indexes(conf).items()} == {
        "pages": ("Solr", "https://solr1:8983/solr/pages/, https://solr2:8983/solr/pages"),
        "fetched-pages": ("Kafka", "broker:9092"),
        "articles": ("Elasticsearch", "https://es1:9200, https://es2:9200"),
        "nutch": ("OpenSearch", "os1:9200"),
        "documents": ("RabbitMQ", "amqp://mq:5672/"),
        "site-search": ("CloudSearch", "doc-site-search-x7k2.eu-west-1.cloudsearch.example.com"),
        "export": ("CSV", "s3a://bucket/export"),
        "urls.txt": ("Dummy", "/data/nutch@2/urls.txt"),
    }
    assert indexes(conf)["export"].columns == (("id", "id"), ("title", "title"))


def test_solr_cloud_goes_by_its_collection_and_writers_of_one_name_share_an_index(conf):
    edit(conf / "index-writers.xml", 'value="http"/>', 'value="cloud"/><param name="collection" value="articles"/>')
    turn_on(conf, "indexer-(solr|elastic)")
    assert {name: index.kind for name, index in indexes(conf).items()} == {"articles": "Elasticsearch, Solr"}


def test_a_writer_is_on_if_its_whole_plugin_id_is_included_and_not_excluded(conf):
    turn_on(conf, "indexer-(solr|kafka|opensearch)")
    add_property(conf, "plugin.excludes", ".*-solr")
    assert indexes(conf).keys() == {"fetched-pages"}
    (conf / "nutch-site.xml").unlink()
    assert indexes(conf).keys() == {"pages"}


def test_fields_are_copied_then_renamed_then_removed(conf):
    add_property(conf, "indexer.add.domain", "true")
    kept = {(field, field) for field in ("id", "digest", "host", "domain", "url", "title", "tstamp")}
    assert set(indexes(conf)["pages"].columns) == kept | {
        ("title", "search"),
        ("content", "search"),
        ("content", "body"),
    }
    add_property(conf, "plugin.excludes", "index-basic")
    assert indexes(conf)["pages"].columns == (("digest", "digest"), ("id", "id"))


def test_named_indexes_join_those_of_the_configuration(conf):
    found = indexes(conf, "pages", "archive", "archive")
    assert (found.keys(), found["pages"].kind) == ({"archive", "fetched-pages", "pages"}, "Solr")
    assert declare("archive", None).indexes == (Index("archive"),)
    assert declare((), None).indexes is None


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ("fetched-pages", "", "Kafka writer stream names no index"),
        ("org.apache.nutch.indexwriter.kafka", "com.example", "stream is not one of Nutch's"),
    ],
)
def test_a_writer_that_cannot_be_followed_is_named(conf, old, new, note):
    edit(conf / "index-writers.xml", old, new)
    assert indexes(conf).keys() == {"pages"}
    assert note in declare((), conf).notes[0]


def test_the_writers_file_may_be_absent_or_have_another_name(conf):
    (conf / "index-writers.xml").rename(conf / "writers.xml")
    declared = declare((), conf)
    assert (declared.indexes, declared.agent.name) == (None, "newsbot")
    assert "has no index-writers.xml" in declared.notes[0]
    add_property(conf, "indexer.indexwriters.file", "writers.xml")
    assert "pages" in indexes(conf)


def test_mistakes_are_named(conf):
    turn_on(conf, "indexer-(solr")
    for arguments, message in [
        (((), conf), "plugin.includes .* is not a regular expression"),
        (((), conf.parent), f"Try {conf}"),
        (((), conf / "absent"), "absent cannot be read"),
        (([" "], None), "index name"),
    ]:
        with pytest.raises(BridgeError, match=message):
            declare(*arguments)


def test_the_catalog_keeps_the_declarations_and_no_secret(conf, tmp_path):
    turn_on(conf, "indexer-.*")
    flags = ("--index", "archive", "--nutch-conf", conf, "--catalog", tmp_path / "catalog", "--offline")
    printed = run("import", "-c", "x", "-d", CRAWLS / "research", *flags).output
    assert "fetched-pages (Kafka at broker:9092)" in printed
    saved = Store(tmp_path / "catalog").latest("x")
    assert "s3cret" not in printed + (saved.folder / "run.json").read_text()
    assert saved.load().agent == Agent(
        "newsbot", "https://example.org/newsbot", "newsbot,examplebot", "wiki.example.org"
    )
    assert saved.load().indexes == scan(CRAWLS / "research", "x", indexes=["archive"], nutch_conf=conf).indexes


def test_the_allowlist_has_its_old_name_up_to_nutch_1_18():
    assert declare((), CASES / "robots-whitelist/conf").agent.robots_allowlist == "www.example.com"


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("en,de", "en,de", {"pages_en", "pages_de", "pages_others"}),
        ("en,de", "en, de", {"pages_en", "pages_others"}),
        ("en,de", "", {"pages"}),
        ('"_"', '""', {"pagesen", "pagesde", "pagesothers"}),
        ('"others"', '"rest"', {"pages_en", "pages_de", "pages_rest"}),
    ],
)
def test_the_rest_writer_feeds_an_index_for_each_language(old, new, names, tmp_path):
    conf = shutil.copytree(CASES / "elastic-rest-languages/conf", tmp_path / "conf")
    edit(conf / "index-writers.xml", old, new)
    location = "https://es1.example.org:9200, https://es2.example.org:9200"
    assert {name: index.location for name, index in indexes(conf).items()} == dict.fromkeys(names, location)


def test_a_host_list_with_logins_keeps_every_host(conf):
    turn_on(conf, "indexer-elastic")
    edit(conf / "index-writers.xml", "es1,es2", "es1,bob:s3,cret@es2,bob:s3cret@es3")
    assert indexes(conf)["articles"].location == "https://es1:9200, https://es2:9200, https://es3:9200"
