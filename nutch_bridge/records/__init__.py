"""A crawl's records one by one, as streams of Arrow batches."""
