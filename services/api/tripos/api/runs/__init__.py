"""Making, steering and listing runs. Most modules are functions of one transaction."""
