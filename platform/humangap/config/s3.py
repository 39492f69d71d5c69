"""S3 storage with short timeouts, which raises OSError as file system storage does."""

from collections.abc import Callable
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends import s3


def _raising_os_errors(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise OSError(f"S3: {error}") from error

    return call


class S3Storage(s3.S3Storage):
    client_config = Config(connect_timeout=5, read_timeout=20, retries={"mode": "standard"})
    max_memory_size = 2**23  # a larger file is downloaded to the disk

    @_raising_os_errors
    def _open(self, name: str, mode: str = "rb") -> Any:
        opened = super()._open(name, mode)
        opened.seek(0)  # download now, or a failure would come later as a boto error
        return opened

    _save = _raising_os_errors(s3.S3Storage._save)
    delete = _raising_os_errors(s3.S3Storage.delete)
    exists = _raising_os_errors(s3.S3Storage.exists)
    listdir = _raising_os_errors(s3.S3Storage.listdir)
    size = _raising_os_errors(s3.S3Storage.size)
