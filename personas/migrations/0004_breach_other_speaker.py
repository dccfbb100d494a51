from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("personas", "0003_group_chats")]

    operations = [
        migrations.AlterField(
            model_name="breach",
            name="rule",
            field=models.CharField(
                choices=[
                    ("assistant", "spoke as an assistant"),
                    ("instructions", "recited its instructions"),
                    ("player", "spoke for the player"),
                    ("other", "spoke only as someone else"),
                    ("never_say", "said what it never says"),
                ],
                max_length=20,
            ),
        ),
    ]
