"""What costs money or hides data until someone acts. Every page of the study says it."""

from dataclasses import dataclass

from django.db.models import Count

from humangap.studies.models import Entry, Round, Study
from humangap.studies.pay import payments


@dataclass(frozen=True)
class Attention:
    restored: list[Round]
    unreturned: list[tuple[Round, int]]  # with the number of submissions
    lacks_token: bool


def of(study: Study) -> Attention:
    rounds = list(study.rounds.with_real_people().order_by("id"))
    unwanted = payments.to_be_returned(Entry.objects.filter(round__study=study))
    counts = dict(unwanted.values_list("round").annotate(Count("id")))
    unreturned = [(it, counts.get(it.id, 0) + len(it.strangers)) for it in rounds]
    return Attention(
        restored=[it for it in rounds if it.restored_to],
        unreturned=[(it, count) for it, count in unreturned if count and not it.restored_to],
        lacks_token=any(it.lacks_token for it in rounds),
    )
