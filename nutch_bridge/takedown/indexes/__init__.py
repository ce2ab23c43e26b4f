"""Asks search servers what they hold. Nothing here changes an index."""
