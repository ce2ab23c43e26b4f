"""One entity that Atlas will not take."""

from dataclasses import replace

HOST = "docs.example.org"


def without_the_hosts_mandatory_attribute(request, relay):
    if "nutch_host" in request.entity_types:
        request = replace(request, body=request.body.replace(f'"hostname": "{HOST}"'.encode(), b'"x": 0'))
    return relay(request)


def names(contents, kind):
    return {name for type_name, name, *_ in contents if type_name == kind}


def test_a_rejected_host_is_named_and_the_rest_land(cluster, proxy, clean):
    proxy.fault = without_the_hosts_mandatory_attribute
    code, output = cluster.run_import("research", proxy.url)

    assert code == 3
    assert any(f"{HOST}@{cluster.name}" in line and "mandatory" in line for line in output.splitlines())
    landed, everything = cluster.contents(), clean["research"]
    assert names(everything, "nutch_host") - names(landed, "nutch_host") == {HOST}
    assert names(everything, "nutch_host_metrics") - names(landed, "nutch_host_metrics") == {f"{HOST} (research)"}

    cluster.publish("research")
    assert cluster.contents() == everything
