"""The rights that the manual lists, under Atlas's simple authorizer."""

import json
from dataclasses import replace

import pytest

from nutch_bridge.atlas.diagnosis import diagnose
from nutch_bridge.atlas.impact import impact
from nutch_bridge.atlas.model import install
from tests.atlas.catalogs import catalog_of
from tests.atlas.cluster import Cluster, column
from tests.atlas.pipelines import derive, reference
from tests.rigs.atlas import running_atlas

ANY = [".*"]
ENDS = {f"end{n}Entity{part}": ANY for n in (1, 2) for part in ("Type", "Id", "Classification")}


def role(entity_rights, relationship_rights, type_rights, names=ANY):
    entities = {"entityTypes": ANY, "entityIds": names, "classifications": ANY, "labels": ANY}
    return {
        "entityPermissions": [{"privileges": entity_rights} | entities],
        "relationshipPermissions": [{"privileges": relationship_rights, "relationshipTypes": ANY} | ENDS],
        "typePermissions": [{"privileges": type_rights, "typeCategories": ANY, "typeNames": ANY}],
    }


IMPORTER = (
    ["entity-read", "entity-create", "entity-update", "entity-delete"],
    ["add-relationship", "update-relationship", "remove-relationship"],
    ["type-read"],
)
POLICY = {
    "roles": {
        "admin": role(ANY, ANY, ANY),
        "importer": role(*IMPORTER, names=["(?!.*secret).*"]),
        "reader": role(["entity-read"], [], ["type-read"]),
    },
    "userRoles": {name: [name] for name in ("admin", "importer", "reader")},
    "groupRoles": {},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    policy = tmp_path_factory.mktemp("policy") / "atlas-simple-authz-policy.json"
    policy.write_text(json.dumps(POLICY))
    properties, users = {"atlas.authorizer.impl": "simple"}, ("importer", "reader")
    with running_atlas(properties=properties, conf_files=[policy], more_users=users) as server:
        install(Cluster(server).connection)
        yield server


def as_user(admin, name):
    return Cluster(replace(admin.server, username=name, password=name), admin.name)


def test_the_listed_rights_are_enough(server):
    admin = Cluster(server)
    importer, reader = as_user(admin, "importer"), as_user(admin, "reader")
    for catalog in (catalog_of({"a.org": 1, "b.org": 1}, segments=["1"]), catalog_of({"a.org": 2}, segments=["2"])):
        assert importer.publish(catalog).undone == ()
    assert column(admin.edges()) == {"a.org": 2}
    assert [found.crawl.name for found in impact("a.org", reader.connection, cluster=admin.name).crawls] == ["news"]
    assert importer.remove("news").undone == ()


def test_check_names_the_rights_that_a_reader_lacks(server):
    assert (
        "lacks entity-create and entity-update" in diagnose(as_user(Cluster(server), "reader").connection)[-1].message
    )


def test_one_denied_host_does_not_end_an_import(server):
    admin = Cluster(server)
    importer = as_user(admin, "importer")
    assert any("secret.org" in line for line in importer.publish(catalog_of({"a.org": 1, "secret.org": 1})).undone)
    assert column(admin.edges()) == {"a.org": 1}

    admin.publish(catalog_of({"a.org": 1, "secret.org": 1}))
    assert any("secret.org" in line for line in importer.publish(catalog_of({"a.org": 2, "secret.org": 2})).undone)
    assert column(admin.metrics()) == {"a.org": 2, "secret.org": 1}
    assert admin.edges().keys() == {"a.org", "secret.org"}


def test_impact_goes_on_past_a_denied_dataset_and_says_so(server):
    admin = Cluster(server)
    admin.publish(catalog_of({"a.org": 1}))
    for name in ("pages", "secret-pages"):
        derive(admin, name, reference(admin, "nutch_crawl", "news"))
    found = impact("a.org", as_user(admin, "importer").connection, cluster=admin.name)
    assert [dataset.name for dataset in found.crawls[0].datasets] == ["pages"]
    assert any("not authorized" in line for line in found.unseen)
