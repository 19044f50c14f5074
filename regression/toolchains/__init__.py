"""Builds with other compilers and libraries, and compares their results with the usual build's."""
