"""The operations as functions that give tensors."""

from eindb import _operations
from eindb._tensor import Tensor


class Functions(_operations.Functions[Tensor], _operations.Methods[Tensor]):
    """The functions of the module `eindb`."""

    _lazy = staticmethod(Tensor._lazy)


class Dense(_operations.Dense[Tensor]):
    """Constructors of dense tensors."""

    _lazy = staticmethod(Tensor._lazy)


class Sparse(_operations.Sparse[Tensor]):
    """Constructors of sparse tensors."""

    _lazy = staticmethod(Tensor._lazy)
