"""Business terms, from a CSV file to Atlas's glossaries."""
