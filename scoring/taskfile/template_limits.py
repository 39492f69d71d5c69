"""Limits the CPU time and memory that rendering a task's templates can take."""

import math
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from jinja2 import TemplateSyntaxError, nodes
from jinja2.visitor import NodeTransformer

MAX_SECONDS = 5
MAX_LENGTH = 2**23
MAX_BYTES_IN_ALL = 2**28
MAX_DIGITS = 4_000

_LARGEST = 10**MAX_DIGITS
_MAY_GROW = (nodes.BinExpr, nodes.Concat, nodes.Call, nodes.Filter)


@dataclass
class _Usage:
    since: float = field(default_factory=time.thread_time)  # CPU time, so host load is ignored
    bytes: int = 0


_usage: ContextVar[_Usage | None] = ContextVar("spent", default=None)


@contextmanager
def budget() -> Iterator[None]:
    """Start counting time and memory. A nested call shares the outer budget."""
    token = _usage.set(_usage.get() or _Usage())
    try:
        yield
    finally:
        _usage.reset(token)


def within_limits(value: Any = None) -> Any:
    usage = _usage.get() or _Usage()
    if time.thread_time() - usage.since > MAX_SECONDS:
        raise ValueError(f"it takes over {MAX_SECONDS} s to fill")
    if isinstance(value, str | bytes | list | tuple):
        usage.bytes += sys.getsizeof(value)
        if len(value) > MAX_LENGTH or usage.bytes > MAX_BYTES_IN_ALL:
            raise ValueError("it makes too much text, or too long a list")
    if isinstance(value, int) and abs(value) >= _LARGEST:
        raise ValueError(f"it makes a number of over {MAX_DIGITS} digits")
    return value


def joined(pieces: Iterable[str]) -> str:
    kept, length = [], 0
    for piece in pieces:
        if (length := length + len(piece)) > MAX_LENGTH:
            raise ValueError(f"it gives over {MAX_LENGTH >> 20} MB of text")
        kept.append(piece)
    return str(within_limits("".join(kept)))


class LimitInjector(NodeTransformer):
    """Inserts the filter `within_limits` after each operation, and in each loop, block and file."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if isinstance(node, nodes.Const) and node.value == math.inf:  # Jinja cannot compile it
            raise TemplateSyntaxError("it has a number above 1e308", node.lineno)
        call = node.call if isinstance(node, nodes.CallBlock) else None
        super().generic_visit(node)
        if call and isinstance(node, nodes.CallBlock):
            node.call = call  # Jinja takes only a bare call there
        if isinstance(node, nodes.For | nodes.Block | nodes.Template):
            node.body.insert(0, nodes.ExprStmt(_checked(nodes.Const(None), node), lineno=1))
        return _checked(node, node) if isinstance(node, _MAY_GROW) else node


def _checked(value: nodes.Node, at: nodes.Node) -> nodes.Filter:
    return nodes.Filter(value, within_limits.__name__, [], [], None, None, lineno=at.lineno)
