"""Naming insects that have been found, from a handful of examples of each name."""
