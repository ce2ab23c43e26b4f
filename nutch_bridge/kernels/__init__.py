"""What hot loops share: compilation by numba, and fast work on bytes, strings and JSON."""
