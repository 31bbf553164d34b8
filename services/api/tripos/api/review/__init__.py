"""People's reviews, the audit of a grader, and suspect references."""
