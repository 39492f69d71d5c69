from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0003_costs'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='is_temporary',
            field=models.BooleanField(default=False),
        ),
    ]
