"""New attempts stop before the disk is so full that running ones could not be stored."""

import shutil

from django.conf import settings

MIN_FREE_BYTES = 2**29


def shortage() -> str | None:
    if shutil.disk_usage(settings.HOME).free >= MIN_FREE_BYTES:
        return None
    return f"Under {MIN_FREE_BYTES >> 20} MB are free in {settings.HOME}. Make room there."
