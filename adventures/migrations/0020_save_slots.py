import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('adventures', '0019_adventure_seed'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='LoadEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('last_turn_id', models.BigIntegerField()),
                ('last_rumor_id', models.BigIntegerField()),
                ('adventure', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='loads', to='adventures.adventure')),
            ],
        ),
        migrations.CreateModel(
            name='NamedGame',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('adventure', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='adventures.adventure')),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('world', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='adventures.world')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('owner', 'name'), name='one_game_per_name')],
            },
        ),
        migrations.CreateModel(
            name='SaveSlot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('saved_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('adventure', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='slots', to='adventures.adventure')),
                ('copy', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='slot', to='adventures.adventure')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('adventure', 'name'), name='one_slot_per_name')],
            },
        ),
    ]
