"""From grades to scores, intervals and comparisons."""
