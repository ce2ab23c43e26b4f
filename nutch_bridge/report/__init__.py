"""Turns a run of the local catalog into one self-contained HTML page."""
