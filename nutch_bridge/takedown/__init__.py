"""Proof that a site or a page has left a crawl's files and indexes."""
