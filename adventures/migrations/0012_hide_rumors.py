from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('adventures', '0011_triggers'),
    ]

    operations = [
        migrations.AddField(
            model_name='historicalworld',
            name='hide_rumors',
            field=models.BooleanField(default=False, help_text='For a mystery: players get no map of who has heard what about them.'),
        ),
        migrations.AddField(
            model_name='world',
            name='hide_rumors',
            field=models.BooleanField(default=False, help_text='For a mystery: players get no map of who has heard what about them.'),
        ),
    ]
