"""Statistics."""

import math

import numpy as np


def _bin_edges(values, bins, limits):
    if np.ndim(bins) == 0:
        return np.histogram_bin_edges(values, _integer(bins, "a number of bins"), limits)
    edges = np.array(_of_rank(_real_tensor(bins), 1, 1))
    if len(edges) < 2 or (edges[1:] < edges[:-1]).any():
        raise ValueError("there must be two or more edges on each axis, and they must rise")
    return edges


def _bins_of(values, edges):
    """The bin of each value, and whether it has one. The last bin holds its upper edge too."""
    found = np.minimum(np.searchsorted(edges, values, "right"), len(edges) - 1) - 1
    return found, (values >= edges[0]) & (values <= edges[-1])


@several
def histogramdd(sample, bins=10, range=None, density=None, weights=None):
    """`(counts, edges)` for the rows of a matrix as points, or for a list of coordinates."""
    is_matrix = isinstance(sample, np.ndarray) and sample.ndim == 2
    coordinates = np.array(_real_tensor(sample))
    coordinates = coordinates.T if is_matrix else _of_rank(_with_rank(coordinates, 2), 2, 2)
    rank = len(coordinates)
    bins = [bins] * rank if np.isscalar(bins) else bins
    limits = [None] * rank if range is None else range
    if len(bins) != rank or len(limits) != rank or rank == 0:
        raise ShapeError(
            f"the points have {rank} coordinates, each of which needs bins and a range"
        )
    edges = [_bin_edges(x, bins[i], limits[i]) for i, x in enumerate(coordinates)]
    shape = [len(one) - 1 for one in edges]
    size = math.prod(shape)
    if size >= 2**62:
        raise MemoryError(f"bins of shape {shape} are too many")

    cells, is_counted = 0, True
    for x, along in zip(coordinates, edges, strict=True):
        found, is_inside = _bins_of(x, along)
        cells, is_counted = cells * (len(along) - 1) + found, is_counted & is_inside
    # One more cell takes the points that lie outside.
    counts = np.bincount(np.where(is_counted, cells, size), weights, size + 1)
    counts = counts[:size].reshape(shape).astype(np.float64)
    if density:
        counts = counts / counts.sum()
        for axis, along in enumerate(edges):
            counts = counts / _on_axis(np.diff(_in_floats(along)), axis, rank)
    return counts, edges


@several
def histogram2d(x, y, bins=10, range=None, density=None, weights=None):
    """`(counts, x edges, y edges)` for points in the plane."""
    if np.shape(x) != np.shape(y):
        raise ShapeError(f"x has the shape {np.shape(x)}, but y has {np.shape(y)}")
    if not np.isscalar(bins) and len(bins) > 2:
        bins = [bins, bins]
    counts, edges = np.histogramdd([_tensor(x), _tensor(y)], bins, range, density, weights)
    return counts, edges[0], edges[1]
