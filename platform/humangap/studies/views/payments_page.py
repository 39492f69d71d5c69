"""A round's payments. Only owners see them, since they show the panel's ids."""

from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Count, F, Q, QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from humangap.common.errors import Refusal
from humangap.studies import restored
from humangap.studies.design.estimate import decimal, money
from humangap.studies.models import Batch, PaymentState, Round, Version, Way
from humangap.studies.pay import payments
from humangap.studies.views.access import owners_page
from humangap.web.transfers import download
from scoring.io import tables

PAGE_SIZE = 100


@owners_page
def payments_page(request: HttpRequest, round: Round) -> HttpResponse:
    if round.restored_to:
        return _restored_page(request, round)
    if request.method == "POST":
        return _act(request, round)
    dues, made = payments.due(round), payments.of_round(round).order_by("-batch", "id")
    context = {
        "dues": Paginator(dues, PAGE_SIZE).get_page(request.GET.get("due")),
        "total": sum(each.amount for each in dues),
        "for_waiting": sum(each.for_waiting for each in dues),
        "people": len({each.entry for each in dues}),
        "fingerprint": payments.fingerprint(dues),
        "elsewhere": [*_unpaid_elsewhere(round)],
        "has_open_batch": made.filter(state__in=payments.OPEN).exists(),
        "warnings": payments.warnings(round),
        "doubtful": payments.doubtful(round).count(),
        "batches": Paginator(_batches(round), PAGE_SIZE).get_page(request.GET.get("batches")),
        "payments": Paginator(made, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "studies/payments.html", _context(round) | context)


@owners_page
def batch_page(request: HttpRequest, round: Round, batch_id: int) -> HttpResponse:
    """Each batch has its own page, so that an update never moves another under the pointer."""
    batch = get_object_or_404(_batches(round), id=batch_id)
    if round.restored_to:
        return redirect("study-payments", round.study_id, round.id)
    if request.method == "POST":
        messages.success(request, _mark(round, batch, is_paid="undo" not in request.POST))
        return redirect(batch)
    made = payments.of_round(round).filter(batch=batch).order_by("entry", "id")
    ways = made.exclude(state=PaymentState.FAILED).order_by("way").values_list("way", flat=True)
    context = {
        "batch": batch,
        "lists": [] if round.prolific_id else ways.distinct(),
        "may_undo": payments.marked_by_hand(round, batch.id).exists(),
        "payments": Paginator(made, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "studies/batch.html", _context(round) | context)


@owners_page
def payment_list(request: HttpRequest, round: Round, batch_id: int, way: str) -> HttpResponse:
    """A batch as a file. Prolific's two bulk forms take lines with no heading."""
    batch = get_object_or_404(round.batches, id=batch_id)
    if round.prolific_id or way not in Way.values:
        raise Http404
    payments.refuse_if_restored(round)
    made = payments.of_round(round).filter(batch=batch, way=way).order_by("entry")
    listed = made.exclude(state=PaymentState.FAILED)
    name = f"{batch_id}" if listed.filter(state=PaymentState.LISTED) else f"{batch_id}-paid"
    if way == Way.APPROVAL:
        return download("".join(f"{it.entry.panel_id}\n" for it in listed), f"approve-{name}.txt")
    if way == Way.BONUS:
        lines = (f"{it.entry.panel_id},{decimal(it.amount)}\n" for it in listed)
        return download("".join(lines), f"bonus-{name}.txt")
    currency = round.plan.definition.pay.currency
    rows = [
        {
            "code": it.entry.receipt,
            "id": it.entry.panel_id,
            "amount": decimal(it.amount),
            "currency": currency,
        }
        for it in listed
    ]
    return download(tables.write(rows), f"pay-{name}.csv")


def _act(request: HttpRequest, round: Round) -> HttpResponse:
    assert isinstance(request.user, User)
    if "confirm" in request.POST:
        batch, is_new = payments.confirm(round, request.POST["confirm"], request.user)
        messages.success(request, _confirmed(round, _batches(round).get(id=batch.id), is_new))
        return redirect(batch)
    if "give_up" in request.POST:
        count = payments.give_up_on_doubtful(round)
        messages.success(request, f"Payments that are due again: {count}.")
    elif "settle" in request.POST:
        raise Refusal("It has been settled already, so nothing was changed.")
    elif "read" in request.POST and round.prolific_id:
        Round.objects.filter(id=round.id).update(sync_at=timezone.now())
        messages.success(request, "Prolific is being read. This page follows in a few seconds.")
    return redirect(request.path)


def _confirmed(round: Round, batch: Any, is_new: bool) -> str:
    total = money(batch.total, round.plan.definition.pay.currency)
    if not is_new:
        return f"That list had been confirmed already, as {batch} of {total}. Nobody is paid twice."
    following = "It is being sent through Prolific." if round.prolific_id else "It is yours to pay."
    return f"{batch} of {total} is confirmed. {following}"


def _mark(round: Round, batch: Batch, *, is_paid: bool) -> str:
    if round.prolific_id:
        raise Refusal("Prolific pays this batch, and says itself when it is paid.")
    mark = payments.mark_paid if is_paid else payments.mark_unpaid
    verb = "is marked" if mark(round, batch.id) else "was already marked"
    return f"{batch} {verb} as {'paid' if is_paid else 'not paid'}."


def _restored_page(request: HttpRequest, round: Round) -> HttpResponse:
    assert isinstance(request.user, User)
    asked, refusal = request.POST, ""
    if request.method == "POST" and "settle" not in asked:
        payments.refuse_if_restored(round)
    if "settle" in asked:
        try:
            paid = restored.people_in(round, asked.get("paid", ""))
            gone = restored.people_in(round, asked.get("withdrawn", ""))
            erase_all = "erase_all" in asked
            restored.settle(round, request.user, paid=paid, withdrawn=gone, erase_all=erase_all)
        except Refusal as error:
            refusal = str(error)
        else:
            said = f"It is settled. People paid since: {len(paid)}. Withdrawn since: {len(gone)}."
            messages.success(request, said)
            return redirect(request.path)
    return render(request, "studies/restored.html", _context(round) | {"refusal": refusal})


def _context(round: Round) -> dict[str, Any]:
    currency = round.plan.definition.pay.currency
    return {"study": round.study, "round": round, "is_owner": True, "currency": currency}


def _batches(round: Round) -> QuerySet[Batch]:
    def count(*states: str) -> Count:
        return Count("payments", filter=Q(payments__state__in=states))

    not_failed = ~Q(payments__state=PaymentState.FAILED)
    summed: QuerySet[Batch] = round.batches.annotate(
        total=Sum(F("payments__base") + F("payments__bonus"), filter=not_failed, default=0),
        for_waiting=Sum("payments__for_waiting", filter=not_failed, default=0),
        people=Count("payments__entry", filter=not_failed, distinct=True),
        listed=count(PaymentState.LISTED),
        under_way=count(*payments.UNDER_WAY),
        failed=count(PaymentState.FAILED),
    )
    return summed.select_related("confirmed_by").order_by("-id")


def _unpaid_elsewhere(round: Round) -> Iterator[tuple[Round, int, str]]:
    """The study's other rounds, each with its unpaid people and their sum."""
    unpaid = payments.unpaid(round.study.rounds.with_real_people().exclude(id=round.id))
    firsts = Version.objects.filter(round__study=round.study_id, number=1).select_related("round")
    for version in firsts.order_by("round"):
        if owed := unpaid.get(version.round_id):
            currency = version.plan.definition.pay.currency
            yield version.round, len(owed), money(owed.total(), currency)
