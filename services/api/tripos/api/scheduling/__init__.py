"""Sending work to the workers, and storing what comes back."""
