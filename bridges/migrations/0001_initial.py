import datetime
import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('adventures', '0017_scripts'),
        ('personas', '0010_placement'),
        ('turns', '0009_steering'),
    ]

    operations = [
        migrations.CreateModel(
            name='Bridge',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('service', models.CharField(help_text='A module of bridges.services.', max_length=40)),
                ('sealed_token', models.TextField(editable=False)),
                ('enabled', models.BooleanField(default=True)),
                ('open', models.BooleanField(default=False, help_text="Answer chats that weren't let in.")),
                ('revision', models.PositiveIntegerField(default=1, help_text='Raised to connect afresh.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('state', models.CharField(choices=[('connecting', 'Connecting'), ('connected', 'Connected'), ('retrying', 'Retrying'), ('revoked', 'Revoked')], default='connecting', max_length=10)),
                ('account_id', models.CharField(blank=True, max_length=100)),
                ('account_name', models.CharField(blank=True, max_length=200)),
                ('last_error', models.TextField(blank=True)),
                ('last_error_at', models.DateTimeField(blank=True, null=True)),
                ('lease', models.UUIDField(blank=True, help_text='Names the run that holds it.', null=True)),
                ('leased_until', models.DateTimeField(blank=True, help_text='Only in a cluster.', null=True)),
                ('adventure', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='bridges', to='adventures.adventure')),
                ('character', models.ForeignKey(help_text='Who answers private chats, and mentions of the bot.', on_delete=django.db.models.deletion.CASCADE, related_name='bridges', to='personas.character')),
                ('others', models.ManyToManyField(blank=True, help_text='Who else is in its groups.', related_name='+', to='personas.character')),
            ],
        ),
        migrations.CreateModel(
            name='Chat',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('room_id', models.CharField(max_length=100)),
                ('former_room_id', models.CharField(blank=True, help_text='If it moved.', max_length=100)),
                ('is_group', models.BooleanField()),
                ('title', models.CharField(blank=True, max_length=200)),
                ('status', models.CharField(choices=[('knocking', 'Knocking'), ('let_in', 'Let In'), ('blocked', 'Blocked')], default='knocking', max_length=10)),
                ('decided_at', models.DateTimeField(blank=True, help_text='When its status changed.', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('person', models.CharField(blank=True, db_index=True, help_text="In a private chat, its player's external id. See turns.players.get_named.", max_length=200)),
                ('may_write_first', models.BooleanField(default=False, help_text='The player has agreed to it.')),
                ('quiet_from', models.TimeField(default=datetime.time(22, 0), help_text="In the player's time zone.")),
                ('quiet_until', models.TimeField(default=datetime.time(9, 0))),
                ('wrote_first_at', models.DateTimeField(blank=True, null=True)),
                ('bridge', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='chats', to='bridges.bridge')),
                ('group', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='bridged_chat', to='turns.group')),
            ],
        ),
        migrations.CreateModel(
            name='Incoming',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('message', 'Message'), ('edit', 'Edit'), ('taken_back', 'Taken Back')], default='message', max_length=10)),
                ('message_id', models.CharField(max_length=100)),
                ('key', models.UUIDField(default=uuid.uuid4, editable=False, help_text="Its turn's request id.")),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('waiting', models.BooleanField(default=True)),
                ('person', models.CharField(blank=True, help_text="As a chat's.", max_length=200)),
                ('name', models.CharField(blank=True, max_length=200)),
                ('text', models.TextField(blank=True)),
                ('is_to_bot', models.BooleanField(default=False)),
                ('reply_to', models.CharField(blank=True, max_length=100)),
                ('thread_id', models.CharField(blank=True, max_length=100)),
                ('chat', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='incoming', to='bridges.chat')),
                ('turn', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='turns.turn')),
            ],
        ),
        migrations.CreateModel(
            name='Outgoing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('notice', models.TextField(blank=True)),
                ('key', models.UUIDField(default=uuid.uuid4, editable=False, help_text='What nonces are made of.')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('reply_to', models.CharField(blank=True, max_length=100)),
                ('thread_id', models.CharField(blank=True, max_length=100)),
                ('parts_sent', models.PositiveSmallIntegerField(default=0)),
                ('chat', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='outgoing', to='bridges.chat')),
                ('turn', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='turns.turn')),
            ],
        ),
        migrations.CreateModel(
            name='Sent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('message_id', models.CharField(max_length=100)),
                ('chat', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='sent', to='bridges.chat')),
                ('turn', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='turns.turn')),
            ],
            options={
                'verbose_name_plural': 'sent',
            },
        ),
        migrations.AddConstraint(
            model_name='chat',
            constraint=models.UniqueConstraint(fields=('bridge', 'room_id'), name='one_chat_per_room'),
        ),
        migrations.AddIndex(
            model_name='incoming',
            index=models.Index(fields=['chat', 'id'], name='bridges_inc_chat_id_ba1060_idx'),
        ),
        migrations.AddIndex(
            model_name='incoming',
            index=models.Index(condition=models.Q(('waiting', True)), fields=['chat'], name='waiting_events'),
        ),
        migrations.AddConstraint(
            model_name='incoming',
            constraint=models.UniqueConstraint(condition=models.Q(('kind', 'message')), fields=('chat', 'message_id'), name='one_message_per_id'),
        ),
        migrations.AddConstraint(
            model_name='outgoing',
            constraint=models.UniqueConstraint(fields=('chat', 'turn'), name='one_post_per_turn'),
        ),
        migrations.AddIndex(
            model_name='sent',
            index=models.Index(fields=['chat', 'message_id'], name='bridges_sen_chat_id_911cf7_idx'),
        ),
    ]
