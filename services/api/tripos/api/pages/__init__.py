"""The dashboard and the self-contained report.

Pages read through `app.state.store` and change nothing: their script calls the REST routes.
"""
