"""The conversation with a server: requests, replies, retries, failover, and what each kind of server can do."""
