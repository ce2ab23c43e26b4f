"""Judges how a crawl is doing, from its runs in the local catalog."""
