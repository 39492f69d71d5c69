"""New attempts stop before the disk is so full that running ones could not be stored."""

import shutil

from django.conf import settings

from vm_gateway.images import image_store

MIN_FREE_BYTES = 2**29


def shortage() -> str | None:
    for folder in (settings.HOME, settings.MEDIA_ROOT, image_store.cache_folder()):
        if folder.is_dir() and shutil.disk_usage(folder).free < MIN_FREE_BYTES:
            return f"Under {MIN_FREE_BYTES >> 20} MB are free in {folder}. Make room there."
    return None
