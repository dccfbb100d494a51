from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import adventures.models.adventures


def seed_by_id(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """An adventure was seeded by its id, and keeps what it has picked."""
    rows = apps.get_model("adventures", "Adventure").objects.using(editor.connection.alias)
    for pk in list(rows.values_list("pk", flat=True)):
        rows.filter(pk=pk).update(seed=str(pk))


class Migration(migrations.Migration):
    dependencies = [("adventures", "0018_script_runs")]

    operations = [
        migrations.AddField(
            model_name="adventure",
            name="seed",
            field=models.CharField(
                default=adventures.models.adventures.make_seed, editable=False, max_length=36
            ),
        ),
        migrations.RunPython(seed_by_id, migrations.RunPython.noop),
    ]
