"""`lineage`, over what other tools wrote to the real Atlas."""

import re
import time

from tests.atlas.catalogs import catalog_of
from tests.atlas.pipelines import delete, derive, process, reference
from tests.cli.program import run, run_json


def edges(*arguments):
    found = run_json("lineage", *arguments)
    names = {node["guid"]: node["name"] for node in found["nodes"]}
    return sorted(f"{names[edge['from']]} > {names[edge['to']]}" for edge in found["edges"])


def await_search(cluster, name, count):
    query = {
        "typeName": "DataSet",
        "entityFilters": {"attributeName": "name", "operator": "eq", "attributeValue": name},
    }
    for _ in range(100):
        if len(cluster.send("POST", "/search/basic", query).get("entities", [])) == count:
            return
        time.sleep(0.2)


def test_from_a_crawl_to_a_report_in_each_direction_and_to_a_depth(cluster):
    cluster.publish(catalog_of({"a.org": 1}))
    index = cluster.post("DataSet", "solr")
    crawl = reference(cluster, "nutch_crawl", "news")
    process(cluster, "indexing", [crawl], [index], "nutch_index_process", operationType="INDEX")
    derive(cluster, "report", derive(cluster, "table", index))

    assert run("lineage", "table").stdout.replace(f"@{cluster.name}", "").splitlines() == [
        "table (DataSet)",
        "",
        "Upstream",
        "└── make-table (Process)",
        "    └── solr (DataSet)",
        "        └── indexing (nutch_index_process)",
        "            └── news (nutch_crawl)",
        "",
        "Downstream",
        "└── make-report (Process)",
        "    └── report (DataSet)",
    ]
    assert edges(f"table@{cluster.name}", "--direction", "upstream", "--depth", 1) == [
        "make-table > table",
        "solr > make-table",
    ]
    assert len(edges("news", "--direction", "downstream", "--depth", 2)) == 4
    assert edges("indexing", "--depth", 1) == ["indexing > solr", "news > indexing"]


def test_what_was_deleted_is_not_followed(cluster):
    source, other = cluster.post("DataSet", "source"), cluster.post("DataSet", "other")
    rewired = derive(cluster, "rewired", source, other)
    process(cluster, "make-rewired", [other], [rewired])
    dropped = derive(cluster, "dropped", source)
    derive(cluster, "beyond", dropped)
    delete(cluster, dropped)
    delete(cluster, process(cluster, "retired", [source], [other]))
    drawn = cluster.server.get(f"/lineage/{source['guid']}", {"depth": 5})["guidEntityMap"]

    assert dropped["guid"] in drawn
    assert edges("source") == ["source > make-dropped"]
    assert edges("rewired") == ["make-rewired > rewired", "other > make-rewired"]


def test_a_cycle_and_a_diamond_are_drawn_once(cluster):
    source = cluster.post("DataSet", "source")
    joined = derive(cluster, "joined", source, derive(cluster, "side", source))
    process(cluster, "feedback", [joined], [source])
    tree = run("lineage", "source", "--direction", "downstream").stdout.replace(f"@{cluster.name}", "")
    assert tree.splitlines()[3:] == [
        "├── make-joined (Process)",
        "│   └── joined (DataSet)",
        "│       └── feedback (Process)",
        "│           └── source (DataSet), again",
        "└── make-side (Process)",
        "    └── side (DataSet)",
        "        └── make-joined (Process), again",
    ]
    assert len(edges("source")) == 7


def test_an_ambiguous_name_lists_its_meanings(cluster):
    cluster.publish(catalog_of({"a.org": 1}))
    derive(cluster, "news", reference(cluster, "nutch_crawl", "news"), type_name="nutch_index", indexName="news")
    choices = run("lineage", "news", code=2).stderr
    assert "--type nutch_crawl" in choices
    assert "--type nutch_index" in choices
    assert "Nothing is downstream." in run("lineage", "news", "--type", "nutch_index").stdout
    assert "nutch-bridge impact" in run("lineage", "a.org", code=1).stderr


def test_a_plain_name_is_searched_for_and_stays_text(cluster):
    name = f'{cluster.name} "] 100% \\ <b>`x`\x1b[2J\n%%{{init}}'
    source = cluster.post("DataSet", "db.first", name=name)
    await_search(cluster, name, 1)
    derive(cluster, "\x1b[31m[red]", source)

    assert "\\x1b[31m[red]@" in run("lineage", name).stdout
    head, *nodes, first, second, _ = run("lineage", name, "--mermaid").stdout.splitlines()
    assert (head, first, second, len(nodes)) == ("flowchart LR", "  n0 --> n1", "  n1 --> n2", 3)
    label = re.fullmatch(r'  n0\["((?:[\w .-]|#\d+;)+)<br>DataSet"\]', nodes[0])[1]
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == (
        name.replace("\x1b", "\\x1b").replace("\n", "\\n")
    )

    cluster.post("DataSet", "db.second", name=name)
    await_search(cluster, name, 2)
    assert re.findall(r"db\.\w+", run("lineage", name, code=2).stderr) == ["db.first", "db.second"]
