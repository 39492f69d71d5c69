from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('attempts', '0025_seen_versions'),
    ]

    operations = [
        migrations.AddField(
            model_name='webserver',
            name='studies_seen',
            field=models.DateTimeField(null=True),
        ),
    ]
