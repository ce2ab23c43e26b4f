"""One page's or one host's story, from the crawl's own files."""
