"""Many ops in one run of a compiler, which takes longer to start than to build a kernel."""

import functools
from dataclasses import replace

from kernel_builds import build
from opatlas.emit.registry import BACKENDS
from opatlas.listings import listing_of
from opatlas.subjects.compiled import emitted_kernel


def one_build(backend_id, requests):
    """A function from (entry, dtype, kernel) to that kernel, ready to run.

    A backend that cannot leave kernels out builds them all.
    """
    backend = BACKENDS[backend_id]
    files = [requests] if backend.combines else [[replace(r, kernels=())] for r in requests]
    module = build(backend_id, [listing_of(file, backend).source for file in files])
    return functools.partial(emitted_kernel, module)
