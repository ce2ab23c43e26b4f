"""The commands. Each calls the library and hands the result to `output`."""
