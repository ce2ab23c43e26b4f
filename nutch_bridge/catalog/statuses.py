"""What people call each status that a URL or a seed can have."""

LABELS = {
    "db_fetched": "Fetched",
    "db_notmodified": "Not modified",
    "db_unfetched": "Unfetched",
    "db_gone": "Gone",
    "db_redir_perm": "Permanent redirect",
    "db_redir_temp": "Temporary redirect",
    "db_duplicate": "Duplicate",
    "db_orphan": "Orphan",
    "db_parse_failed": "Parse failure",
    "unknown": "Unknown status",
    "absent": "Not in the CrawlDb",
}

COLUMNS = {
    "fetched_count": "db_fetched",
    "duplicate_count": "db_duplicate",
    "redir_perm_count": "db_redir_perm",
    "redir_temp_count": "db_redir_temp",
    "gone_count": "db_gone",
    "parse_failed_count": "db_parse_failed",
    "orphan_count": "db_orphan",
    "other_status_count": "unknown",
    "unfetched_count": "db_unfetched",
}
"""The status that each column counts, in the order of the report's bars. Every URL is in exactly one column."""
