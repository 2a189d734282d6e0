"""The one loop over all 2³² values of f32, for our kernels and for somebody else's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from opatlas.formats.numerics import Array
from opatlas.harness.memory import aligned
from opatlas.measure.agenda import EVERYTHING, Agenda
from opatlas.measure.task import Done, Task, run_tasks
from opatlas.runtime.jobs import Batching, ResultStore
from opatlas.samples.every_f32 import BLOCK, values_of


@dataclass(frozen=True, kw_only=True)
class Share(Task):
    """Some of the blocks of an exhaustive run."""

    blocks: Sequence[int]

    def inputs(self) -> Iterator[tuple[int, Array]]:
        """Each block with its values, in one aligned array that the next block overwrites."""
        return values_of(self.blocks, aligned(BLOCK, np.dtype(np.uint32)))


S = TypeVar("S", bound=Share)


def run_blocks(
    function: Callable[..., Any],
    share: Callable[..., S],
    blocks: Sequence[int],
    agenda: Agenda = EVERYTHING,
    *,
    each: int,
    title: str,
    store: ResultStore[S] | None = None,
    batching: Batching[S] | None = None,
) -> Done[S]:
    """Gives the function a share for `each` so many blocks, up to the first that fails."""
    shares = [share(key=at, blocks=blocks[at : at + each]) for at in range(0, len(blocks), each)]
    return run_tasks(
        function, shares, agenda, title=title, store=store, batching=batching, until_failure=True
    )
