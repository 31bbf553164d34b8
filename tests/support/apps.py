"""The API's application, for tests that each start their own."""

from tripos.api import app as api

_routes = {}


def create_app(settings, broker, *, host="127.0.0.1", dashboard=True):
    """FastAPI takes longer to build the routes than most tests take, so applications share them.
    A route holds no state: it finds its database and settings through the request."""
    app = api.create_app(settings, broker, host=host, dashboard=dashboard)
    app.router.routes = _routes.setdefault(dashboard, app.router.routes)
    return app
