"""Results as text, JSON or CSV, and the streams that they go to."""
