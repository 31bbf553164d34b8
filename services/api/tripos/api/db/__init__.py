"""The database, which is the only record: its tables, connections and migrations."""
