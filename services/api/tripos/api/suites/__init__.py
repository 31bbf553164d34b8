"""Planning, steering and tabulating suites."""
