from typing import Any

from django.db import migrations


def use_real_calendar(apps: Any, schema_editor: Any) -> None:
    """An imported card or chat already showed its memories' real dates, and keeps them."""
    imported = apps.get_model("adventures", "Batch").objects.exclude(digest="").values("world")
    worlds = apps.get_model("adventures", "World")._base_manager.using(schema_editor.connection.alias)
    worlds.filter(chat_with__isnull=False, pk__in=imported).update(clock="real")


class Migration(migrations.Migration):
    dependencies = [("adventures", "0009_clocks")]

    operations = [migrations.RunPython(use_real_calendar, migrations.RunPython.noop)]
