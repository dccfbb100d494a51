"""What is measured. A label never holds a player, an adventure or anything else unbounded."""

import math
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from metrics import tallies

SUM = "sum"
BUCKET_SECONDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, math.inf)


@dataclass(frozen=True)
class Counter:
    name: str
    meaning: str
    labels: tuple[str, ...]

    def add(self, amount: float, *labels: str) -> None:
        tallies.add(self.name, labels, {SUM: amount})

    def collect(self) -> CounterMetricFamily:
        family = CounterMetricFamily(self.name, self.meaning, labels=self.labels)
        for labels, parts in tallies.read(self.name).items():
            family.add_metric(labels, parts[SUM])
        return family


@dataclass(frozen=True)
class Histogram:
    name: str
    meaning: str
    labels: tuple[str, ...]

    def observe(self, seconds: float, *labels: str) -> None:
        bound = next(bound for bound in BUCKET_SECONDS if seconds <= bound)
        tallies.add(self.name, labels, {SUM: seconds, floatToGoString(bound): 1})

    def collect(self) -> HistogramMetricFamily:
        family = HistogramMetricFamily(self.name, self.meaning, labels=self.labels)
        bounds = [floatToGoString(bound) for bound in BUCKET_SECONDS]
        for labels, parts in tallies.read(self.name).items():
            counts = accumulate(parts.get(bound, 0) for bound in bounds)
            family.add_metric(labels, list(zip(bounds, counts, strict=True)), parts[SUM])
        return family


TURN_SECONDS = Histogram(
    "hearsay_turn_seconds", "From a stored action to its stored or failed reply.", ("outcome",)
)
MODEL_SECONDS = Histogram(
    "hearsay_model_seconds", "A call to a language model, with its retry.", ("model", "outcome")
)
TOKENS = Counter("hearsay_tokens", "Tokens that models used.", ("model", "purpose", "kind"))
