from django.db import migrations

NOW_IN_ORDERS = ("answer", "answered", "asked", "version", "with_postconfig")


class Migration(migrations.Migration):
    dependencies = [("writing", "0003_checks_as_orders")]

    operations = [migrations.RemoveField("sitting", name) for name in NOW_IN_ORDERS]
