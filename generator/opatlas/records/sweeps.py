"""Putting the parts of an exhaustive run together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from opatlas.records.measurement import Measurement, Status
from opatlas.records.record import Example
from opatlas.records.tiers import Tier

M = TypeVar("M", bound=Measurement)


def badness(tier: Tier | None, example: Example | None) -> tuple[int, float]:
    """Of several runs over disjoint inputs, the worst by this gives the tier and the example."""
    gap = example.ulps if example else 0.0
    return (tier or Tier.GOLD).rank, float("inf") if gap is None else gap


def combine(parts: Sequence[M], part: tuple[int, int]) -> M:
    """One record for runs of one kernel over disjoint inputs."""

    return max(parts, key=lambda record: badness(record.tier, record.example)).model_copy(
        update={
            "inputs": sum(record.inputs or 0 for record in parts),
            "differing": sum(record.differing or 0 for record in parts),
            "mismatching": sum(record.mismatching or 0 for record in parts),
            "ill_conditioned": sum(record.ill_conditioned for record in parts),
            "truer": sum(record.truer for record in parts),
            "truer_example": next(filter(None, (record.truer_example for record in parts)), None),
            "part": part,
            "exhaustive": part == (1, 1),
        }
    )


def join_shards(
    records: Iterable[M], combine: Callable[[Sequence[M], tuple[int, int]], M] = combine
) -> list[M]:
    """The records of one cell, with each full set of shards from one kind of machine made one."""
    joined: list[M] = []
    sets: dict[tuple[object, ...], dict[int, M]] = defaultdict(dict)
    for record in records:
        if record.part and record.provenance and record.status is Status.MEASURED:
            machine = record.provenance.model_copy(update={"date": ""})
            sets[record.fingerprint, machine, record.part[1]][record.part[0]] = record
        else:
            joined.append(record)
    for (*_, count), shards in sets.items():
        parts = [shards[index] for index in sorted(shards)]
        joined += [combine(parts, (1, 1))] if len(parts) == count else parts
    return joined
