"""The product's settings, on a data folder that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["HUMANGAP_HOME"] = tempfile.mkdtemp(prefix="humangap-test-")
os.environ["HUMANGAP_DESKTOPS"] = "4"
atexit.register(shutil.rmtree, os.environ["HUMANGAP_HOME"], ignore_errors=True)

from humangap.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
