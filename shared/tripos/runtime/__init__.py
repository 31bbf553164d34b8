"""What a process needs: the operator's settings, logs, and a worker's life."""
