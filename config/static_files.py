"""Serves static files from where they lie, so there is no collected copy to go stale."""

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from servestatic import ServeStaticASGI


def build_static_application() -> ServeStaticASGI:
    # With no max age a browser asks each time, and gets a short 304 until an upgrade.
    application = ServeStaticASGI(None, autorefresh=True, max_age=0, allow_all_origins=False)
    storages = [storage for finder in get_finders() for storage in finder.storages.values()]  # type: ignore[attr-defined]
    # The folder added last wins, and Django's rule is that the first one found does.
    for storage in reversed(storages):
        application.add_files(storage.location, prefix=settings.STATIC_URL)
    return application
