"""What a kernel over rows reads in one call."""

import functools
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from opatlas.expr.signature import Extent, Role
from opatlas.expr.term import GROUP, ROW
from opatlas.formats.dtypes import F32
from opatlas.formats.numerics import Array, decode, encode
from opatlas.records.record import Example, RowPlace
from opatlas.records.row_kinds import KINDS, Kind
from opatlas.samples.batch import Batch
from opatlas.samples.draws import factors, noise
from opatlas.samples.elements import Inputs
from opatlas.samples.row_trials import row_trials


@dataclass(frozen=True, eq=False)
class Rows(Batch):
    """Rows of one length, or blocks. The columns have one axis, and the other arrays two."""

    kinds: Array
    """For each row: the position of its kind in `KINDS`."""
    group: int = field(default=1, kw_only=True)
    """How many consecutive rows belong together."""

    independent_elements = False
    trials = staticmethod(row_trials)

    def __getitem__(self, which: Array | slice) -> Self:
        """Only whole groups can be chosen: see `whole_groups`."""
        groups = which
        if self.group > 1:
            rows = np.arange(len(self))[which]
            groups = rows[:: self.group] // self.group
            assert np.array_equal(rows, self.rows_in(groups)), "a group was taken apart"
        chosen = {Extent.COLUMN: slice(None), Extent.GROUP: groups}
        each = zip(self.signature.reads, self.arrays, strict=True)
        arrays = tuple(array[chosen.get(operand.extent, which)] for operand, array in each)
        return replace(self, arrays=arrays, kinds=self.kinds[which])

    def rows_in(self, groups: Array) -> Array:
        return np.ravel(groups[:, None] * self.group + np.arange(self.group))

    def whole_groups(self, rows: Array) -> Array:
        """These rows and the others of their groups, ascending."""
        return self.rows_in(np.unique(rows // self.group))

    @property
    def sizes(self) -> tuple[int, ...]:
        each = zip(self.signature.reads, self.arrays, strict=False)
        shape = next(array.shape for operand, array in each if operand.extent is Extent.ELEMENT)
        return (*shape, self.group) if self.signature.takes_group else shape

    @property
    def leads(self) -> tuple[tuple[int, ...], ...]:
        """With groups, the op itself gives the axes their meaning."""
        return () if self.signature.takes_group else ((2, len(self) // 2), ())

    @property
    def cols(self) -> int:
        return self.sizes[1]

    @property
    def groups(self) -> dict[Kind, Array]:
        """The positions of the rows of each kind."""
        return {KINDS[k]: np.flatnonzero(self.kinds == k) for k in np.unique(self.kinds)}

    @property
    def named(self) -> dict[str, Array]:
        """A column's gradient does not start from zero, so that overwriting it shows."""
        results = self.signature.results if self.signature.is_backward else ()
        summed = (arg.name for arg in results if arg.role is Role.BOTH)
        return super().named | {name: _earlier_sum(self.cols, at) for at, name in enumerate(summed)}

    @property
    def earlier_sums(self) -> Array | float:
        if self.results[0].extent is not Extent.COLUMN:
            return super().earlier_sums
        return decode(self.stacked(self.named), F32)

    @property
    def spread(self) -> tuple[Array, ...]:
        """A group's row is repeated for each of its rows."""
        each = zip(self.signature.reads, self.arrays, strict=True)
        return tuple(
            np.repeat(array, self.group, axis=0) if operand.extent is Extent.GROUP else array
            for operand, array in each
        )

    @property
    def leaves(self) -> dict[str, Array]:
        """With the indices that the shapes do not tell."""
        if not self.signature.takes_group:
            return super().leaves
        row = np.arange(len(self))[:, None] % self.group
        indices = {ROW.name: row.astype(np.float64), GROUP.name: np.array(float(self.group))}
        return super().leaves | indices

    @property
    def elements(self) -> Inputs:
        """Row by row, each element with the values of its column, row and group as operands."""
        arrays = tuple(array.ravel() for array in np.broadcast_arrays(*self.spread))
        own = self.signature
        flat = replace(own, names=own.operands, columns=(), per_row=(), per_group=())
        return Inputs(self.dtype, arrays, flat, scalars=self.scalars)

    def shaped(self, results: Array) -> Array:
        """Outputs, rows and columns. A column's gradient has one row, and a loss one column."""
        return results.reshape(len(self.results), *self._result_shape)

    @property
    def _result_shape(self) -> tuple[int, ...]:
        return (1, *self.results[0].shape(self.sizes))[-2:]

    def example(self, at: int, got: int, expected: str, ulps: float | None = None) -> Example:
        output, element = divmod(int(at), self.size)
        row, column = divmod(element, self._result_shape[1])
        read = [np.broadcast_to(array, self.sizes[:2])[row, column] for array in self.spread]
        place = RowPlace(
            kind=KINDS[self.kinds[row]],
            cols=self.cols,
            row=row,
            column=column,
            group=self.group if self.signature.takes_group else None,
            summed=len(self) if self.results[output].extent is Extent.COLUMN else None,
        )
        return self._example(read, output, got, expected, ulps).model_copy(update={"place": place})


@functools.lru_cache(64)
def _earlier_sum(cols: int, which: int) -> Array:
    return encode(factors(noise((cols,), "sum", which)), F32)
