"""A classification on a site reaches every crawl that holds it."""

import pytest

from nutch_bridge import HostSelection
from tests.atlas.catalogs import catalog_of
from tests.atlas.cluster import changed
from tests.rigs.atlas import eventually

UNICODE, PUNYCODE = "www.bücher.de", "www.xn--bcher-kva.de"


def classify(cluster, type_name, name):
    tag = f"tag_{cluster.name}"
    cluster.send("POST", "/types/typedefs", {"classificationDefs": [{"name": tag}]})
    cluster.send("POST", f"/entity/guid/{cluster.entity(type_name, name)['guid']}/classifications", [{"typeName": tag}])


def is_classified(cluster, crawl_id):
    return bool(cluster.entity("nutch_crawl", crawl_id).get("classifications"))


@pytest.mark.parametrize("type_name", ["nutch_host", "nutch_domain"])
@pytest.mark.parametrize(("tagged", "other"), [(UNICODE, PUNYCODE), (PUNYCODE, UNICODE)])
def test_it_reaches_the_other_spelling(cluster, type_name, tagged, other):
    catalogs = [
        catalog_of({host: 1}, crawl_id=name) for name, host in (("a", tagged), ("b", other), ("c", "bucher.de"))
    ]
    for catalog in catalogs:
        cluster.publish(catalog)
    classify(cluster, type_name, tagged if type_name == "nutch_host" else tagged.removeprefix("www."))
    reached = [True, True, False]
    assert eventually(lambda: [is_classified(cluster, name) for name in "abc"], reached) == reached
    assert [changed(cluster.publish(catalog)) for catalog in catalogs] == [{}] * 3


def test_two_spellings_in_one_crawl_are_linked_once(cluster):
    catalog = catalog_of({UNICODE: 1, PUNYCODE: 1})
    assert changed(cluster.publish(catalog))["links between a host's spellings created"] == 1
    assert changed(cluster.publish(catalog)) == {}


@pytest.mark.parametrize(
    ("key", "added"),
    [
        (("nutch_host", "a.org"), "a.org"),
        (("nutch_domain", "a.org"), "large.a.org"),
        (("nutch_host", UNICODE), PUNYCODE),
    ],
)
def test_it_reaches_a_crawl_whose_selection_left_the_site_out(cluster, key, added):
    cluster.publish(catalog_of({"a.org": 1, UNICODE: 1}, crawl_id="first"))
    catalog = catalog_of({"a.org": 1, "large.a.org": 5, "b.org": 1, "c.org": 1, PUNYCODE: 0})
    selection = HostSelection(include_domains=("b.org",))
    cluster.publish(catalog, selection=selection)
    classify(cluster, *key)
    assert not is_classified(cluster, "news")
    assert eventually(lambda: bool(cluster.publish(catalog, selection=selection, dry_run=True).notes), True)

    assert "despite host selection" in cluster.publish(catalog, selection=selection).notes[0]
    assert eventually(lambda: is_classified(cluster, "news"), True)
    assert cluster.edges().keys() == {"b.org", added}
    assert changed(cluster.publish(catalog, selection=selection)) == {}
