"""What tokens cost, in dollars: at an agent's own prices, or those that genai-prices ships."""

import contextlib
import re
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from decimal import Decimal

import genai_prices

from humangap.agents.definition import Claude, Model, ProviderModel

# Nobody else can serve these models, so any other address for one is a proxy of its provider.
CLOSED_MODEL = re.compile(r"claude-|gemini-|gpt-\d|o\d|computer-use", re.I)
CLAUDES_CACHE_WRITE = 1.25  # times the price of input, for all its models


@dataclass(frozen=True)
class Usage:
    input: int = 0  # all of it, cached or not
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __bool__(self) -> bool:
        return bool(self.input or self.output)


def cost(agent: Model, usage: Usage, answered: str = "") -> float | None:
    """The cost of one request, since long ones can have other prices. None without a price."""
    if not (agent.input_price or agent.output_price):
        return _listed_for(agent, usage, answered)
    plain = max(0, usage.input - usage.cache_read - usage.cache_write)
    counts = (plain, usage.output, usage.cache_read, usage.cache_write)
    return sum(count * price for count, price in zip(counts, _own(agent), strict=True))


def total(costs: Iterable[float | None]) -> float | None:
    """None if any cost is not known."""
    each = list(costs)
    return None if None in each else sum(filter(None, each))


def are_known(agent: Model) -> bool:
    return cost(agent, Usage(1, 1)) is not None


def is_paid(agent: Model) -> bool:
    """A model on a public server most likely costs money, even if its prices are not known."""
    return are_known(agent) or (isinstance(agent, ProviderModel) and agent.url.startswith("https:"))


def _listed(model: str, usage: Usage, url: str) -> float | None:
    """The cost at the list prices that genai-prices ships. Newer ones are never fetched."""
    read = min(usage.cache_read, usage.input)  # it refuses counts that do not add up
    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=read,
        cache_write_tokens=min(usage.cache_write, usage.input - read),
    )
    plain_name = model.rpartition("/")[2]
    with contextlib.suppress(LookupError):
        found = genai_prices.calc_price(tokens, model, provider_api_url=url)
        return float(found.total_price) or None
    if CLOSED_MODEL.match(plain_name):
        with contextlib.suppress(LookupError):
            return float(genai_prices.calc_price(tokens, plain_name).total_price) or None
    return None


def _listed_for(agent: Model, usage: Usage, answered: str = "") -> float | None:
    if not isinstance(agent, ProviderModel):
        return None
    return _listed(answered, usage, agent.url) or _listed(agent.model, usage, agent.url)


def _own(agent: Model) -> tuple[float, float, float, float]:
    """The price of one token: of input, of output, read from the cache and written to it."""

    def price(own: Decimal | None, otherwise: float | None) -> float:
        return (otherwise or 0) if own is None else float(own) / 10**6

    def share(cached: Usage, usual: float) -> float:
        its_price = _listed_for(agent, cached)
        return its_price / listed_input if its_price and listed_input else usual

    listed_input = _listed_for(agent, Usage(input=1))
    plain = price(agent.input_price, listed_input)
    usual_write = CLAUDES_CACHE_WRITE if isinstance(agent, Claude) else 1
    return (
        plain,
        price(agent.output_price, _listed_for(agent, Usage(output=1))),
        price(agent.cache_read_price, plain * share(Usage(1, cache_read=1), 1)),
        price(agent.cache_write_price, plain * share(Usage(1, cache_write=1), usual_write)),
    )
