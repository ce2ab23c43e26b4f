from tests.truth import COUNT_COLUMNS


def host_counts(catalog):
    """In the form of `truth.host_counts`."""
    rows = catalog.hosts.to_pylist()
    return {row["hostname"]: {name: row[name] for name in COUNT_COLUMNS} for row in rows if row["url_count"]}
