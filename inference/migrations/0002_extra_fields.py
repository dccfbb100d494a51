from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("inference", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="modelchoice",
            name="openai_extra_fields",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
    ]
