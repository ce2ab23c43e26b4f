"""The roll-up of a crawl's files into a catalog. The name `scan` belongs to the function that does it."""
