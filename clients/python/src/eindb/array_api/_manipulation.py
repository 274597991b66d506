"""Functions that rearrange and select elements."""

from __future__ import annotations

from collections.abc import Sequence

from eindb import errors
from eindb._array import Array
from eindb._tensor import Tensor
from eindb.array_api._calls import Axes, call, call_for_several


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that arrays of these shapes broadcast to."""
    # NumPy's own refuses shapes of more cells than its arrays can have.
    result = []
    for axis in range(-max(map(len, shapes), default=0), 0):
        extents = {shape[axis] for shape in shapes if len(shape) >= -axis} - {1}
        if len(extents) > 1:
            raise errors.ShapeMismatchError(f"the shapes {shapes} do not broadcast together")
        result.append(extents.pop() if extents else 1)
    return tuple(result)


def broadcast_arrays(*arrays: Tensor) -> tuple[Array, ...]:
    """Each array, repeated to fill their common shape."""
    shape = broadcast_shapes(*(x.shape for x in arrays))
    return tuple(broadcast_to(x, shape) for x in arrays)


def broadcast_to(x: Tensor, /, shape: tuple[int, ...]) -> Array:
    """Repeated along new leading axes and axes of extent 1, to fill a shape."""
    return call("broadcast_to", x, shape)


def concat(arrays: Sequence[Tensor], /, *, axis: int | None = 0) -> Array:
    """Arrays joined along an axis that they have, or flattened for None."""
    return call("concat", list(arrays), axis)


def stack(arrays: Sequence[Tensor], /, *, axis: int = 0) -> Array:
    """Arrays of one shape joined along a new axis."""
    return call("stack", list(arrays), axis)


def unstack(x: Tensor, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices along an axis."""
    return tuple(call_for_several("unstack", x, axis=axis))


def expand_dims(x: Tensor, /, axis: Axes = 0) -> Array:
    """With new axes of extent 1 at these positions."""
    return call("expand_dims", x, axis)


def squeeze(x: Tensor, /, axis: Axes) -> Array:
    """Without these axes of extent 1."""
    return call("squeeze", x, axis)


def flip(x: Tensor, /, *, axis: Axes | None = None) -> Array:
    """Reversed along these axes, or along all."""
    return call("flip", x, axis)


def moveaxis(x: Tensor, source: Axes, destination: Axes, /) -> Array:
    """Some axes moved, with the others kept in order."""
    return call("moveaxis", x, source, destination)


def permute_dims(x: Tensor, /, axes: tuple[int, ...]) -> Array:
    """The axes in the given order."""
    return call("permute_dims", x, axes)


def repeat(x: Tensor, repeats: int | Tensor, /, *, axis: int | None = None) -> Array:
    """Each element repeated, by one count or by a count of its own."""
    return call("repeat", x, repeats, axis)


def reshape(x: Tensor, /, shape: tuple[int, ...], *, copy: bool | None = None) -> Array:
    """The same elements in another shape. Nothing is copied, and no write is shared."""
    return call("reshape", x, shape)


def roll(x: Tensor, /, shift: Axes, *, axis: Axes | None = None) -> Array:
    """Shifted, with what leaves at one end coming in at the other."""
    return call("roll", x, shift, axis)


def tile(x: Tensor, repetitions: tuple[int, ...], /) -> Array:
    """The whole array repeated along each axis."""
    return call("tile", x, repetitions)


def take(x: Tensor, indices: Tensor, /, *, axis: int | None = None) -> Array:
    """The slices at these indices along an axis."""
    return call("take", x, indices, axis)


def take_along_axis(x: Tensor, indices: Tensor, /, *, axis: int = -1) -> Array:
    """From each row along the axis, the elements at that row's own indices."""
    return call("take_along_axis", x, indices, axis)
