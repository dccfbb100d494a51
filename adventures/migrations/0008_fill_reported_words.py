from typing import Any

from django.db import migrations


def fill_reports(apps: Any, schema_editor: Any) -> None:
    memories = apps.get_model("memory", "Memory").objects.using(schema_editor.connection.alias)
    reports = apps.get_model("adventures", "Report").objects.using(schema_editor.connection.alias)
    for report in reports.all():
        held = memories.filter(provenance__reports=report).order_by("pk")
        report.text = held.values_list("text", flat=True).first() or ""
        report.save(update_fields=["text"])
        if report.status == "rejected":
            report.forgot.set(report.provenances.all())


class Migration(migrations.Migration):
    dependencies = [
        ("adventures", "0007_reported_words"),
        ("memory", "0006_smaller_indexes"),
    ]

    operations = [migrations.RunPython(fill_reports, migrations.RunPython.noop)]
