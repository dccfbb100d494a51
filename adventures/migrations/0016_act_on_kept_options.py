from collections import defaultdict
from typing import Any

from django.db import migrations

from adventures.cards.kept_options import read_card_options, read_persona_options

ROWS_PER_UPDATE = 500


def act_on_kept_options(apps: Any, schema_editor: Any) -> None:
    readers = {"adventures.Card": read_card_options, "personas.Persona": read_persona_options}
    for label, read in readers.items():
        rows = apps.get_model(label)._base_manager.using(schema_editor.connection.alias)
        # Most entries of a lorebook have the same options, so they are updated together.
        alike = defaultdict(list)
        for pk, extras in rows.values_list("pk", "extras").iterator():
            if options := read(extras):
                alike[tuple(options.items())].append(pk)
        for values, pks in alike.items():
            for start in range(0, len(pks), ROWS_PER_UPDATE):
                rows.filter(pk__in=pks[start : start + ROWS_PER_UPDATE]).update(**dict(values))


class Migration(migrations.Migration):
    dependencies = [("adventures", "0015_placement"), ("personas", "0010_placement")]

    operations = [migrations.RunPython(act_on_kept_options, migrations.RunPython.noop)]
