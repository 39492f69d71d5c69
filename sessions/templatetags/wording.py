"""How numbers and names read on pages."""

from django.template import Library

from scoring.catalog import category_name

register = Library()
register.filter(category_name)


@register.filter
def clock(seconds: float | None) -> str:
    return "" if seconds is None else f"{int(seconds) // 60}:{int(seconds) % 60:02}"


@register.filter
def percent(fraction: float) -> str:
    return f"{fraction:.0%}"


@register.filter
def points(fraction: float) -> str:
    rounded = round(fraction * 100)
    return f"{rounded:+}".replace("-", "\N{MINUS SIGN}") if rounded else "0"
