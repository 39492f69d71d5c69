from django.db import models

from sessions.models.tasks import TaskVersion


class StoredCard(models.Model):
    """A `sessions.catalog.cards.Card`. It is made anew when missing, or when its basis changes."""

    version = models.OneToOneField(
        TaskVersion, models.CASCADE, primary_key=True, related_name="card"
    )
    basis = models.CharField(max_length=64)  # a hash of the code, the back end and the image
    text = models.TextField()

    def __str__(self) -> str:
        return self.version_id
