from django.db import migrations


def keep_last_results(apps, _):
    for sitting in apps.get_model("writing", "Sitting").objects.exclude(answered=0):
        apps.get_model("agents", "Order").objects.create(
            attempt_id=sitting.attempt_id,
            body={"version": sitting.version_id, "with_postconfig": sitting.with_postconfig},
            is_done=True,
            seen=sitting.answer,
        )


class Migration(migrations.Migration):
    dependencies = [("agents", "0001_initial"), ("writing", "0002_inputs")]

    operations = [migrations.RunPython(keep_last_results)]
