"""Totals for the whole site. A process gathers its share in memory, and adds it to the database.

So nothing is written on a reply's path, any process can answer a scrape, and a scrape reads one
small table however long the stories grow. A kill loses the last few seconds' share.
"""

import atexit
import json
import logging
import threading
from collections import defaultdict
from collections.abc import Sequence

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F

from metrics.models import Tally

logger = logging.getLogger(__name__)

# By metric, labels and part.
_unsaved: defaultdict[tuple[str, str, str], float] = defaultdict(float)
_lock = threading.Lock()
_timer: threading.Timer | None = None


def add(metric: str, labels: Sequence[str], amounts: dict[str, float]) -> None:
    """Add to some parts of a series. Safe on the event loop, and from any thread."""
    with _lock:
        for part, amount in amounts.items():
            _unsaved[metric, json.dumps(labels), part] += amount
        _save_soon()


def read(metric: str) -> dict[tuple[str, ...], dict[str, float]]:
    """Return the saved parts of each series, by its labels."""
    series: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for tally in Tally.objects.filter(metric=metric).order_by("labels"):
        series[tuple(json.loads(tally.labels))][tally.part] = tally.value
    return series


def save() -> None:
    """Store this process's share, or keep it for later if the database can't take it."""
    with _lock:
        # Sorted, so that all processes lock rows in one order.
        share = sorted(_unsaved.items())
        _unsaved.clear()
    if not share:
        return
    try:
        with transaction.atomic():
            for (metric, labels, part), amount in share:
                tally = Tally.objects.filter(metric=metric, labels=labels, part=part)
                if not tally.update(value=F("value") + amount):
                    Tally.objects.get_or_create(metric=metric, labels=labels, part=part)
                    tally.update(value=F("value") + amount)
    except DatabaseError as error:
        logger.warning("The metrics could not be saved: %s", error)
        with _lock:
            for key, amount in share:
                _unsaved[key] += amount
            _save_soon()


def _save_soon() -> None:
    global _timer
    if _timer is None and settings.METRICS_SAVE_SECONDS:
        _timer = threading.Timer(settings.METRICS_SAVE_SECONDS, _save_and_disconnect)
        _timer.daemon = True
        _timer.start()


@atexit.register
def _save_and_disconnect() -> None:
    global _timer
    with _lock:
        is_due, _timer = _timer is not None, None
    if is_due:
        try:
            save()
        finally:
            connection.close()
