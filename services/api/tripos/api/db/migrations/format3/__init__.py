"""The steps from format 2 to format 3, a module for each subject."""
