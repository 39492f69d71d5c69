from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('writing', '0003_checks_as_orders'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='sitting',
            name='answer',
        ),
        migrations.RemoveField(
            model_name='sitting',
            name='answered',
        ),
        migrations.RemoveField(
            model_name='sitting',
            name='asked',
        ),
        migrations.RemoveField(
            model_name='sitting',
            name='version',
        ),
        migrations.RemoveField(
            model_name='sitting',
            name='with_postconfig',
        ),
    ]
