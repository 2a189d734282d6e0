"""Getting each job's result: from the cache if it is there, and else from a pool of workers."""

import contextlib
import math
import time
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from opatlas.errors import OpatlasError
from opatlas.grouping import grouped
from opatlas.progress import progress
from opatlas.records.cache import Cache
from opatlas.records.record import Record
from opatlas.runtime.worker import Failure, Worker, most_workers, wait_for

J = TypeVar("J")
R = TypeVar("R")


class OutOfTimeError(Exception):
    """The deadline has passed. Every result that came before it has been given."""


@dataclass(frozen=True)
class ResultStore(Generic[J]):
    """Where results are kept. A failure never is: it may be the machine's fault, and pass."""

    cache: Cache
    kind: str
    key: Callable[[J], str]
    model: type[Record] | None = None
    """None for results that are bytes."""

    def read(self, job: J) -> Any:
        return self.cache.read(self.kind, self.key(job), self.model)


@dataclass(frozen=True)
class Batching(Generic[J]):
    """For jobs that share a costly first step, such as compiling."""

    prepare: Callable[[Sequence[J]], Any]
    """Runs once for a batch. What it gives is the first argument of each job's function."""
    together: Callable[[J], Hashable] = lambda job: None
    apart: Callable[[J], Hashable] = lambda job: None
    """If `prepare` fails, the batch is split by this, to find the part that is at fault."""
    in_process: bool = False
    """What it prepares cannot be pickled, so all jobs are one batch in this process. They have no
    time limit there, and only an `OpatlasError` becomes a `Failure`."""


def run_jobs(
    function: Callable[..., R],
    jobs: Iterable[J],
    *,
    title: str = "",
    store: ResultStore[J] | None = None,
    batching: Batching[J] | None = None,
    toolchain: Callable[[J], str] = lambda job: "",
    workers: int | None = None,
    preload_torch: bool = True,
    deadline: float = math.inf,
) -> Iterator[tuple[J, R | Failure]]:
    """Each job with its result, as they come. Leaving the loop early stops the workers.

    A worker serves one `toolchain` only: they bring their own LLVMs, which clash.
    At the `deadline`, by `time.monotonic`, it stops them and raises OutOfTimeError.
    """
    missing = []
    for job in jobs:
        if store and (kept := store.read(job)):
            yield job, kept
        else:
            missing.append(job)
    if store and missing:
        store.cache.check_writable()
    results = (
        _in_process(function, missing, batching.prepare)
        if batching and batching.in_process
        else _in_workers(function, missing, batching, toolchain, workers, preload_torch, deadline)
    )
    with contextlib.closing(results), progress(title, len(missing) if title else 0) as advance:
        for job, result in results:
            if store and not isinstance(result, Failure):
                store.cache.write(store.kind, store.key(job), result)
            advance()
            yield job, result


def _in_process(
    function: Callable[..., Any], jobs: list[J], prepare: Callable[[Sequence[J]], Any]
) -> Generator[tuple[J, Any], None, None]:
    def or_failure(work: Callable[..., Any], *arguments: object) -> Any:
        try:
            return work(*arguments)
        except OpatlasError as error:
            return Failure(str(error), type(error))

    prepared = or_failure(prepare, jobs)
    for job in jobs:
        failed = isinstance(prepared, Failure)
        yield job, prepared if failed else or_failure(function, prepared, job)


def _in_workers(
    function: Callable[..., Any],
    jobs: list[J],
    batching: Batching[J] | None,
    toolchain: Callable[[J], str],
    workers: int | None,
    preload_torch: bool,
    deadline: float,
) -> Generator[tuple[J, Any], None, None]:
    waiting = deque(grouped(jobs, batching.together).values() if batching else ([j] for j in jobs))
    size, pool = workers or most_workers(), list[Worker]()
    try:
        while waiting or any(worker.left for worker in pool):
            if time.monotonic() >= deadline:
                raise OutOfTimeError
            while waiting and sum(bool(worker.left) for worker in pool) < size:
                batch = waiting.popleft()
                worker = _idle(pool, toolchain(batch[0]), function, preload_torch)
                worker.begin(batching and batching.prepare, function, batch)
            busy = [worker for worker in pool if worker.left]
            wait_for(busy, deadline)
            for worker in busy:
                yield from _collect(worker, waiting, batching)
    finally:
        for worker in pool:
            worker.stop()


def _idle(pool: list[Worker], toolchain: str, function: Callable[..., Any], torch: bool) -> Worker:
    for worker in [worker for worker in pool if not worker.left]:
        if worker.toolchain == toolchain and not worker.pipe.closed:
            return worker
        worker.stop()
        pool.remove(worker)
    pool.append(Worker(toolchain, function.__module__ if torch else None))
    return pool[-1]


def _collect(
    worker: Worker, waiting: deque[list[J]], batching: Batching[J] | None
) -> Iterator[tuple[J, Any]]:
    """What the worker has finished. After a failure, the jobs that it left wait again."""
    while worker.left and (received := worker.receive()):
        (result,) = received
        if not isinstance(result, Failure):
            yield worker.left.popleft(), result
            continue
        left = list(worker.left)
        worker.left.clear()
        if not result.in_preparation:
            waiting.extend([left[1:]] if left[1:] else [])
            yield left[0], result
        elif batching and len(parts := grouped(left, batching.apart)) > 1:
            waiting.extend(parts.values())
        else:
            yield from ((job, result) for job in left)
