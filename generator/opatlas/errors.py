"""The errors that reach a user as a message rather than as a traceback."""

import difflib
import re
from collections.abc import Iterable

# Frameworks raise these under the same classes as their refusals.
_EXHAUSTED = re.compile(
    r"out of memory|not enough memory|bad.alloc|resource.?exhausted|memoryerror"
    r"|(can't|cannot|could not|failed to|unable to) (allocate|start new thread|create.*thread)"
    r"|no space left|too many open files|temporarily unavailable|deadline.?exceeded",
    re.I,
)


class OpatlasError(Exception):
    """A problem with the input or the machine. The command line exits with status 1."""


class UsageError(OpatlasError):
    """A request that makes no sense. The command line exits with status 2."""


def is_passing(error: BaseException) -> bool:
    """Whether the machine is at fault, so that the error says nothing of what was being tried."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return any(
        isinstance(link, MemoryError | OSError | ImportError)
        or _EXHAUSTED.search(f"{type(link).__name__}: {link}")
        for link in chain
    )


def did_you_mean(typed: str, valid: Iterable[str]) -> str:
    """`; did you mean 'x'?` for the nearest valid spelling, or nothing if none is near."""
    spellings = {word.casefold(): word for word in valid}
    nearest = difflib.get_close_matches(typed[:80].casefold(), spellings, n=1)
    return f"; did you mean '{spellings[nearest[0]]}'?" if nearest else ""
