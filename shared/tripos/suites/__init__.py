"""Suites: the file, its cells, the table and the table's formats."""
