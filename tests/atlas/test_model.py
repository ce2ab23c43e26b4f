"""The model files, held to the list of metrics and to the Java bridge's model."""

import json

import pytest

from nutch_bridge.atlas.model import _merge, additions, model_types, typedefs
from nutch_bridge.catalog import metrics
from nutch_bridge.errors import UsageError

ATLAS_TYPES = {metrics.COUNT: "long", metrics.TIME: "date", metrics.REAL: "float"}


def attributes(typedef):
    return {attribute["name"]: attribute for attribute in typedef.get("attributeDefs", [])}


@pytest.mark.parametrize(
    ("type_name", "declared", "others"),
    [
        (
            "nutch_crawl",
            metrics.CRAWL_METRICS,
            "crawlId clusterName crawldbPath lastChangeTime agentName agentUrl robotsAgents robotsAllowlist "
            "coverage publishedHostCount unpublishedHostCount unreadParts unknownMetrics",
        ),
        ("nutch_segment", metrics.SEGMENT_METRICS, "segmentName path state"),
        (
            "nutch_host_metrics",
            metrics.HOST_METRICS + metrics.HOST_DETAILS,
            "crawlId hostname domainName clusterName",
        ),
    ],
)
def test_a_type_holds_its_metrics_and_no_others(type_name, declared, others):
    found = attributes(model_types("extended")[type_name])
    assert {name: found[name]["typeName"] for name in found.keys() - others.split()} == {
        metric.attribute: ATLAS_TYPES.get(metric.type, "string") for metric in declared if metric.in_atlas
    }


def test_the_standard_model_is_the_java_bridges():
    model = typedefs("standard")
    assert {typedef["name"]: typedef["superTypes"] for typedef in model["entityDefs"]} == {
        "nutch_crawl": ["DataSet"],
        "nutch_seedlist": ["Asset"],
        "nutch_segment": ["DataSet"],
        "nutch_domain": ["Asset"],
        "nutch_host": ["Asset"],
        "nutch_index_process": ["Process"],
    }
    assert {r["name"]: (r["endDef1"]["name"], r["endDef2"]["name"]) for r in model["relationshipDefs"]} == {
        "nutch_crawl_seedlist": ("seedlist", "crawl"),
        "nutch_crawl_segments": ("segments", "crawl"),
        "nutch_domain_hosts": ("hosts", "domain"),
        "nutch_crawl_hosts": ("hosts", "crawls"),
    }


def test_the_extensions_only_add_what_atlas_lets_a_type_gain():
    extended = model_types("extended")
    for name, typedef in model_types("standard").items():
        before, after = attributes(typedef), attributes(extended[name])
        assert {key: after[key] for key in before} == before
        assert all(after[key]["isOptional"] for key in after.keys() - before.keys())
    assert extended["nutch_seedlist"]["superTypes"] == ["Asset", "DataSet"]


def test_the_schema_tabs_name_ends_and_attributes_that_exist():
    types = model_types("extended")
    compositions = [typedef for typedef in types.values() if typedef.get("relationshipCategory") == "COMPOSITION"]
    children = {(r["endDef1"]["type"], r["endDef1"]["name"]): r["endDef2"]["type"] for r in compositions}
    for parent in ("nutch_crawl", "nutch_host"):
        child = types[children[parent, types[parent]["options"]["schemaElementsAttribute"]]]
        assert set(json.loads(child["options"]["schemaAttributes"])) <= {"name", *attributes(child)}


def test_an_unknown_model_is_wrong_usage():
    with pytest.raises(UsageError, match="standard or extended"):
        typedefs("full")


def test_a_schema_tab_gains_columns_and_keeps_those_of_others():
    wanted = model_types("extended")
    old = wanted["nutch_host_metrics"] | {"options": {"schemaAttributes": '["name", "owner", "urlCount"]'}}
    assert "Schema column segmentPageCount" in additions({old["name"]: old}, wanted)[old["name"]]
    merged = _merge(old, wanted[old["name"]])
    assert json.loads(merged["options"]["schemaAttributes"])[:4] == ["name", "owner", "urlCount", "crawlId"]
    assert additions({old["name"]: merged}, wanted) == {}
