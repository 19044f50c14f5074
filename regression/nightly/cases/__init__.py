"""The cases: pytest functions with the marker `case`."""
