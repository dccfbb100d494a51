"""`/metrics`, for Prometheus. Every process gives the same answer, for the whole site."""

from collections.abc import Iterator
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from accounts.models import Grant
from accounts.tokens import find_user
from api.auth import read_token
from metrics import series, tallies
from operations.views import build_error_response
from turns.jobs import measure_backlog

NEEDS_OWNER = "Send an owner's API token with no limits, as `Authorization: Bearer TOKEN`."


class SiteCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        tallies.save()
        yield series.TURN_SECONDS.collect()
        yield series.MODEL_SECONDS.collect()
        yield series.TOKENS.collect()
        backlog = measure_backlog()
        yield GaugeMetricFamily(
            "hearsay_oldest_job_age_seconds",
            "How long the oldest unfinished job has been due.",
            backlog.oldest_seconds,
        )
        jobs = GaugeMetricFamily("hearsay_jobs", "Unfinished upkeep.", labels=["state"])
        jobs.add_metric(["due"], backlog.due)
        jobs.add_metric(["failed"], backlog.failed)
        yield jobs


@require_safe
@never_cache
def report_metrics(request: HttpRequest) -> HttpResponse:
    user = find_user(read_token(request) or "")
    if user is None:
        response = build_error_response(request, HTTPStatus.UNAUTHORIZED, NEEDS_OWNER)
        response["WWW-Authenticate"] = "Bearer"
        return response
    if not user.is_superuser or user.grant != Grant(token_id=user.grant.token_id):
        return build_error_response(request, HTTPStatus.FORBIDDEN, NEEDS_OWNER)
    return HttpResponse(generate_latest(SiteCollector()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
