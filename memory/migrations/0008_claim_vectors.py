from importlib import import_module

import django.db.models.deletion
from django.db import migrations, models

shared_vectors = import_module("memory.migrations.0005_shared_vectors")


class Migration(migrations.Migration):
    dependencies = [("memory", "0007_claims")]
    operations = [
        # SQLite adds the column in place, but to drop it, it rebuilds the table without triggers.
        migrations.RunPython(migrations.RunPython.noop, shared_vectors.share_vectors),
        migrations.AddField(
            model_name="embedding",
            name="note",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memory.note",
            ),
        ),
        migrations.AddIndex(
            model_name="embedding",
            index=models.Index(
                condition=models.Q(("note__isnull", False)), fields=["note"], name="claim_vectors"
            ),
        ),
    ]
