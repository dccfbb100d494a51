import ssl

import pytest
from celery import Celery
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command

from config import messaging


def test_redis_without_postgres_is_refused(monkeypatch):
    monkeypatch.setenv("REDIS_URL", "redis://127.0.0.1:6379/0")

    with pytest.raises(ImproperlyConfigured, match="Set DATABASE_URL"):
        messaging.read_redis_url()


@pytest.mark.parametrize(
    "url", ["hunter2", "amqp://:hunter2@host", "redis://:hunter2@host:port", "redis://host/hunter2"]
)
def test_a_malformed_address_is_refused_and_not_repeated(monkeypatch, url):
    monkeypatch.setenv("REDIS_URL", url)

    with pytest.raises(ImproperlyConfigured, match="REDIS_URL must look like") as refusal:
        messaging.read_redis_url()

    assert "hunter2" not in str(refusal.value)


def test_the_brokers_certificate_is_checked():
    app = Celery(set_as_current=False, fixups=[])
    app.conf.update(messaging.describe_celery("rediss://127.0.0.1/0"))

    assert app.connection_for_write().ssl == {"ssl_cert_reqs": ssl.CERT_REQUIRED}


@pytest.mark.parametrize("command", ["worker", "beat"])
def test_a_clusters_process_needs_redis(command):
    with pytest.raises(CommandError, match="set DATABASE_URL and REDIS_URL"):
        call_command(command)
