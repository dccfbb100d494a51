from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('adventures', '0006_phrases_inside_words'),
        ('turns', '0004_smaller_indexes'),
    ]

    operations = [
        migrations.AddField(
            model_name='report',
            name='forgot',
            field=models.ManyToManyField(help_text='Those that only its rejection made forgotten.', related_name='+', to='turns.provenance'),
        ),
        migrations.AddField(
            model_name='report',
            name='text',
            field=models.TextField(blank=True, help_text='The words as they were when it was filed.'),
        ),
    ]
