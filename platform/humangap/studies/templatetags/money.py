from decimal import Decimal

from django.template import Library

from humangap.studies.design import estimate

register = Library()


@register.filter
def money(amount: int | Decimal, currency: str) -> str:
    """A whole number is in pence or cents."""
    return estimate.money(
        estimate.minor(amount) if isinstance(amount, Decimal) else amount, currency
    )
