"""Fourier transforms."""

import numpy as np

_OPPOSITE_NORMS = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def _opposite_norm(norm):
    norm = "backward" if norm is None else norm
    _check_choice(norm, "norm", list(_OPPOSITE_NORMS))
    return _OPPOSITE_NORMS[norm]


@differentiable
def hfft(a, n=None, axis=-1, norm=None):
    """The real transform of a Hermitian signal, of which the first half is given."""
    return np.fft.irfft(_conjugate(_tensor(a)), n, axis, _opposite_norm(norm))


@differentiable
def ihfft(a, n=None, axis=-1, norm=None):
    """The inverse of `hfft`."""
    return np.fft.rfft(a, n, axis, _opposite_norm(norm)).conj()


def _transformed_axes(a, s, axes):
    """A pair `(n, axis)` for each transform. None leaves n to the transform."""
    if axes is None:
        axes = range(-(a.ndim if s is None else len(s)), 0)
    axes = [_axis(axis, a.ndim) for axis in axes]
    if s is None:
        return [(None, axis) for axis in axes]
    if len(s) != len(axes):
        raise ValueError(f"s has {len(s)} lengths, for {len(axes)} axes")
    return [(a.shape[axis] if n == -1 else n, axis) for n, axis in zip(s, axes, strict=True)]


def _along_each(transform, a, steps, norm):
    for n, axis in steps:
        a = transform(a, n, axis, norm)
    return a


def _halved_axis(steps):
    if not steps:
        raise IndexError("a real transform needs at least one axis")
    return steps[-1]


@differentiable
def fftn(a, s=None, axes=None, norm=None):
    """`fft` along several axes, by default all, each cut or padded to its length in s."""
    a = _tensor(a)
    return _along_each(np.fft.fft, a, _transformed_axes(a, s, axes)[::-1], norm)


@differentiable
def ifftn(a, s=None, axes=None, norm=None):
    """The inverse of `fftn`."""
    a = _tensor(a)
    return _along_each(np.fft.ifft, a, _transformed_axes(a, s, axes)[::-1], norm)


@differentiable
def rfftn(a, s=None, axes=None, norm=None):
    """`rfft` along the last of the axes, and `fft` along the others."""
    a = _tensor(a)
    steps = _transformed_axes(a, s, axes)
    halved = np.fft.rfft(a, *_halved_axis(steps), norm)
    return _along_each(np.fft.fft, halved, steps[:-1][::-1], norm)


@differentiable
def irfftn(a, s=None, axes=None, norm=None):
    """The inverse of `rfftn`."""
    a = _tensor(a)
    steps = _transformed_axes(a, s, axes)
    return np.fft.irfft(_along_each(np.fft.ifft, a, steps[:-1], norm), *_halved_axis(steps), norm)


@differentiable
def fft2(a, s=None, axes=(-2, -1), norm=None):
    """`fftn` along the last two axes."""
    return fftn(a, s, axes, norm)


@differentiable
def ifft2(a, s=None, axes=(-2, -1), norm=None):
    """The inverse of `fft2`."""
    return ifftn(a, s, axes, norm)


@differentiable
def rfft2(a, s=None, axes=(-2, -1), norm=None):
    """`rfftn` along the last two axes."""
    return rfftn(a, s, axes, norm)


@differentiable
def irfft2(a, s=None, axes=(-2, -1), norm=None):
    """The inverse of `rfft2`."""
    return irfftn(a, s, axes, norm)


def _frequency_step(n, d):
    if _integer(n, "n") < 1:
        raise ValueError(f"n must be positive, not {n}")
    return 1.0 / (n * d)


def fftfreq(n, d=1.0):
    """The frequency of each term of `fft`, for n samples that are d apart."""
    step = _frequency_step(n, d)
    return ((np.arange(n) + n // 2) % n - n // 2) * step


def rfftfreq(n, d=1.0):
    """The frequency of each term of `rfft`."""
    step = _frequency_step(n, d)
    return np.arange(n // 2 + 1) * step


def _rolled_by_half(x, axes, direction):
    for axis in range(x.ndim) if axes is None else _integers(axes, "an axis"):
        x = np.roll(x, direction * (x.shape[_axis(axis, x.ndim)] // 2), axis)
    return x


@differentiable
def fftshift(x, axes=None):
    """With the frequency 0 moved to the middle of these axes, or of all."""
    return _rolled_by_half(_tensor(x), axes, 1)


@differentiable
def ifftshift(x, axes=None):
    """The inverse of `fftshift`."""
    return _rolled_by_half(_tensor(x), axes, -1)
