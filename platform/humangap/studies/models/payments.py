from django.conf import settings
from django.db import models
from django.db.models import Q

from humangap.studies.models.rounds import Entry, Round


class Batch(models.Model):
    """A total that a researcher has confirmed."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="batches")
    confirmed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    confirmed = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Batch {self.id}"


class Way(models.TextChoices):
    APPROVAL = "approval", "Approval"
    BONUS = "bonus", "Bonus"
    HAND = "hand", "By you"


class PaymentState(models.TextChoices):
    LISTED = "listed", "On a list for you to pay"
    CONFIRMED = "confirmed", "About to be sent"
    SENT = "sent", "Sent, and not yet seen at Prolific"
    PAID = "paid", "Paid"
    FAILED = "failed", "Not paid"


class Payment(models.Model):
    entry = models.ForeignKey(Entry, models.PROTECT, related_name="payments")
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="payments")
    way = models.CharField(max_length=10, choices=Way)
    base = models.PositiveIntegerField()
    bonus = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=PaymentState)
    sent = models.DateTimeField(null=True)
    alike_before = models.PositiveIntegerField(default=0)  # bonuses of this amount at Prolific
    problem = models.TextField(blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["entry"],
                condition=Q(base__gt=0) & ~Q(state=PaymentState.FAILED),
                name="base_pay_once",
            ),
        )

    def __str__(self) -> str:
        return f"{self.way} for {self.entry_id}"

    @property
    def amount(self) -> int:
        return self.base + self.bonus
