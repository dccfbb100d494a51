"""Have what a character had yet to sort into its notebooks read for claims instead."""

from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Q
from django.db.models.functions import Coalesce


def mark_unread(apps: Any, schema_editor: Any) -> None:
    Job, Memory = apps.get_model("turns", "Job"), apps.get_model("memory", "Memory")
    marks = apps.get_model("memory", "SortMark").objects
    mark = marks.filter(thread=OuterRef("thread"))
    Memory.objects.filter(
        Q(version__gt=Coalesce(mark.values("version"), 0))
        | Q(version=mark.values("version")[:1], position__gt=mark.values("position")),
        origin="witnessed",
        turn__isnull=False,
        mind__is_narrator=False,
    ).update(unread=True)
    marks.all().delete()

    Job.objects.filter(kind="plan_notes").delete()
    unread = Memory.objects.filter(unread=True, valid=True)
    Job.objects.bulk_create(
        Job(adventure_id=adventure_id, kind="read", subject=str(conversation_id))
        for adventure_id, conversation_id in set(
            unread.values_list("mind__adventure", "thread__conversation")
        )
    )


class Migration(migrations.Migration):
    dependencies = [("memory", "0008_claim_vectors")]

    operations = [migrations.RunPython(mark_unread, migrations.RunPython.noop)]
