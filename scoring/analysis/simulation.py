"""Simulates studies with a logistic mixed model, for the planner and the sample report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, ndtri

Numbers = NDArray[np.float64]
Places = NDArray[np.int64]

# Standard deviations, in logits.
PERSON, TASK, INSTANCE, TASK_FOR_PEOPLE, TASK_FOR_AGENT = 1.0, 1.2, 0.7, 0.6, 1.2
NORMAL: Numbers = ndtri((np.arange(200) + 0.5) / 200)


@lru_cache(256)
def logit_for(rate: float, *deviations: float) -> float:
    """The intercept that gives this mean success rate, with these random effects."""
    centres = np.linspace(-12, 12, 481)
    means = expit(centres[:, None] + np.linalg.norm(deviations) * NORMAL).mean(axis=1)
    return float(np.interp(rate, means, centres))


@dataclass(frozen=True)
class Tasks:
    """Tasks of random ease. A `rate` is a side's mean over the population that they come from."""

    ease: Numbers  # a row for each task, and a column for each seed
    rng: np.random.Generator

    @classmethod
    def drawn(cls, count: int, rng: np.random.Generator, seeds: int = 1) -> "Tasks":
        ease = rng.normal(0, TASK, (count, 1)) + rng.normal(0, INSTANCE, (count, seeds))
        return cls(ease, rng)

    def for_people(self, rate: float) -> Numbers:
        centre = logit_for(rate, PERSON, TASK, INSTANCE, TASK_FOR_PEOPLE)
        return centre + self.ease + self.rng.normal(0, TASK_FOR_PEOPLE, (len(self.ease), 1))

    def for_agent(self, rate: float) -> Numbers:
        centre = logit_for(rate, TASK, INSTANCE, TASK_FOR_AGENT)
        return centre + self.ease + self.rng.normal(0, TASK_FOR_AGENT, (len(self.ease), 1))

    def by_people(self, rate: float, shares: Sequence[int]) -> pl.DataFrame:
        """`shares` is each person's number of tasks. Tasks are assigned evenly, seeds at random."""
        (count, seeds), rng = self.ease.shape, self.rng
        person = np.repeat(np.arange(len(shares)), shares)
        task = rng.permutation(count)[np.arange(len(person)) % count]
        seed, skill = rng.integers(seeds, size=len(task)), rng.normal(0, PERSON, len(shares))
        names = pl.Series([f"simulated-{it + 1}" for it in range(len(shares))])
        logits = self.for_people(rate)[task, seed] + skill[person]
        return self._attempts(task, seed, logits, actor=names[person], kind="human")

    def by_agent(self, name: str, rate: float, runs: int) -> pl.DataFrame:
        """A task's runs take its seeds in turn."""
        count, seeds = self.ease.shape
        task, seed = np.repeat(np.arange(count), runs), np.tile(np.arange(runs) % seeds, count)
        return self._attempts(task, seed, self.for_agent(rate)[task, seed], name, "agent")

    def _attempts(
        self, task: Places, seed: Places, logits: Numbers, actor: str | pl.Series, kind: str
    ) -> pl.DataFrame:
        score = (self.rng.random(len(task)) < expit(logits)).astype(float)
        rows = pl.DataFrame({"task": task, "seed": seed, "score": score})
        return rows.with_columns(actor=pl.lit(actor), kind=pl.lit(kind))
