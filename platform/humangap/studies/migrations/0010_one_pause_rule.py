from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('studies', '0009_journal_behind'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='assignment',
            name='faults',
        ),
    ]
