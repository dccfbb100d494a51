from django.db import migrations


class Migration(migrations.Migration):
    # On its own, because PostgreSQL can't alter a table whose rows this transaction has changed.
    dependencies = [("adventures", "0007_roles")]

    operations = [migrations.RemoveField(model_name="world", name="published")]
