import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('turns', '0010_printed_lines'),
    ]

    operations = [
        migrations.AddField(
            model_name='player',
            name='saved_from',
            field=models.ForeignKey(blank=True, help_text='In a save slot, the same player in the adventure that was saved.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='turns.player'),
        ),
        migrations.AddField(
            model_name='turn',
            name='actions',
            field=models.JSONField(blank=True, default=list, help_text='All that it does, each as {name, arguments}.'),
        ),
    ]
