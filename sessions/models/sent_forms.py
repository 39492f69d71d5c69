"""The record by which `humangap.web.idempotency` recognises a repeated form."""

from django.db import models

from sessions.fields import JSONText


class SentForm(models.Model):
    """A form that is being worked on or has done its work, and the answer that it got."""

    fingerprint = models.CharField(max_length=64, primary_key=True)
    created = models.DateTimeField(auto_now_add=True, db_index=True)
    location = models.TextField(blank=True)  # empty until it is answered
    messages = JSONText(default=list)
