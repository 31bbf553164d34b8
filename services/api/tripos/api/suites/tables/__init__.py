"""Makes the table of a suite, or of any runs, from the stored scores."""
