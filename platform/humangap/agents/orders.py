"""How any process asks for something at an attempt's desktop, which only its host can reach.

The asker stores an `Order`. A worker on the host carries it out and stores the result. Both are
announced, so neither side polls. The API's steps and the writing page's checks go this way.
"""

from typing import Any

from humangap.agents.models import Order
from sessions import notify
from sessions.models import Attempt


def place(attempt: Attempt, **fields: Any) -> Order:
    order = attempt.orders.create(**fields)
    notify.publish(notify.attempt_topic(attempt.id))
    return order


def next_pending(attempt: Attempt) -> Order | None:
    return attempt.orders.filter(is_done=False).order_by("id").first()


def complete(order: Order, result: dict[str, Any]) -> None:
    Order.objects.filter(id=order.id).update(seen=result, is_done=True)
    notify.publish(notify.attempt_topic(order.attempt_id))


def subscribe(attempt: Attempt) -> notify.Subscription:
    """Wakes either side when an order is placed or completed, or the attempt changes."""
    return notify.Subscription(notify.attempt_topic(attempt.id))
