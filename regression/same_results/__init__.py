"""Compares two programs bit for bit: the code behind tools/same-results."""
