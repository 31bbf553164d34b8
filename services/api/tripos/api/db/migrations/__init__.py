"""A released migration never changes, so nothing in this folder imports live code."""
