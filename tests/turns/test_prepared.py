from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import pytest
from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef
from django.db.transaction import TransactionManagementError

from accounts.models import User
from adventures.models import Adventure
from turns.prepared import prepared, prepared_rows


@dataclass(frozen=True)
class Wanted:
    names: tuple
    owner_id: int | None = None


def find(wanted, other_than, *, rows=10):
    found = Adventure.objects.filter(name__in=wanted.names).exclude(pk=other_than)
    found = found.filter(owner=wanted.owner_id) if wanted.owner_id else found
    return found.select_related("owner").order_by("name")[:rows]


@pytest.fixture
def adventures(db):
    owners = [User.objects.create_user(name) for name in ("one", "two")]
    names = ["a", "b", "c", "%s", "'; --"]
    return [Adventure.objects.create(name=n, owner=owners[i % 2]) for i, n in enumerate(names)]


def test_a_prepared_read_gives_what_its_queryset_would(adventures):
    read = prepared(find)

    for names in [(), ("a",), ("a", "b", "c"), ("c", "%s", "'; --"), ("b", "a", "c", "%s", "x")]:
        for owner_id in (None, adventures[0].owner_id, adventures[1].owner_id):
            for other, rows in [(adventures[0], 10), (adventures[2], 1)]:
                asked = Wanted(names, owner_id), other.pk
                assert read(*asked, rows=rows) == list(find(*asked, rows=rows))


def test_an_id_may_be_given_as_text(adventures):
    @prepared
    def read(adventure_id: UUID):
        return Adventure.objects.filter(pk=adventure_id)

    assert read(str(adventures[0].pk)) == adventures[:1]


def test_it_is_built_once_and_read_afresh(adventures, django_assert_num_queries):
    built = []
    read = prepared(lambda *args: built.append(args) or find(*args))
    read(Wanted(("b",)), adventures[0].pk)
    User.objects.filter(username="one").update(username="renamed")

    with django_assert_num_queries(1):
        assert read(Wanted(("c",)), adventures[0].pk)[0].owner.username == "renamed"

    assert len(built) == 1


def test_fields_annotations_and_related_rows_have_their_python_types(adventures):
    def build(name):
        found = Adventure.objects.filter(name=name).select_related("owner", "world")
        is_owned = Exists(User.objects.filter(pk=OuterRef("owner")))
        return found.annotate(is_owned=is_owned, begun=F("created_at"))

    def describe(row):
        return {key: repr(value) for key, value in vars(row).items() if key != "_state"}

    Adventure.objects.update(answers={"name": "Ana"})
    [read], [expected] = prepared(build)("a"), build("a")

    assert describe(read) == describe(expected)
    assert describe(read.owner) == describe(expected.owner)
    assert read.world is None


def test_rows_come_as_named_tuples_or_as_the_queryset_gives_them(adventures):
    class Row(NamedTuple):
        id: UUID
        played_at: datetime
        owner__username: str

    def build(name):
        return Adventure.objects.filter(name=name)

    assert prepared_rows(Row, build)("b") == [(adventures[1].pk, adventures[1].played_at, "two")]
    assert prepared(lambda name: build(name).values("name"))("b") == [{"name": "b"}]


def test_a_lock_outside_a_transaction_is_refused_every_time(transactional_db, monkeypatch):
    read = prepared(lambda name: Adventure.objects.select_for_update().filter(name=name))
    with transaction.atomic():
        assert read("a") == []
    monkeypatch.setattr(connection.features, "has_select_for_update", True)

    with pytest.raises(TransactionManagementError):
        read("a")
