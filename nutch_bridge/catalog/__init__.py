"""The result of a scan, and its store on disk. Never opens a crawl."""
