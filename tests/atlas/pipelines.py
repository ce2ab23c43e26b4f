"""Lineage as others write it: Nutch's Atlas index writer, or a Hive hook."""


def reference(cluster, type_name, name):
    return {"typeName": type_name, "guid": cluster.entity(type_name, name)["guid"]}


def process(cluster, name, inputs, outputs, type_name="Process", **attributes):
    return cluster.post(type_name, name, {"inputs": inputs, "outputs": outputs}, **attributes)


def derive(cluster, name, *inputs, type_name="DataSet", **attributes):
    """A dataset, made from the inputs by the process `make-NAME`."""
    dataset = cluster.post(type_name, name, **attributes)
    process(cluster, f"make-{name}", list(inputs), [dataset])
    return dataset


def delete(cluster, entity):
    cluster.send("DELETE", f"/entity/guid/{entity['guid']}")
