"""Many tensors at once, such as a model's `state_dict` or a dataset of xarray."""

from __future__ import annotations

import importlib.util
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from eindb import _pack, errors
from eindb._array import as_array
from eindb._arrays import Values, to_scipy, to_torch
from eindb._expression import quote
from eindb._groups import drop_others, require_replaceable
from eindb._libraries import is_dask, is_from
from eindb._names import tensor_path
from eindb._past import past_of
from eindb._program import Program
from eindb._session import Session
from eindb._stored import StoredTensor
from eindb._storing import Chunks, is_on, settings_for, settings_of
from eindb._tensor import Tensor
from eindb._uploading import Upload, upload_all
from eindb._warnings import warn

if TYPE_CHECKING:
    import xarray

# The attrs that the tensors of a safetensors file get, if PyTorch's libraries wrote it.
PYTORCH_ATTRS = {"__metadata__": {"format": "pt"}}
MOST_ATTEMPTS = 20

_FETCH = """
def fetch_(prefix):
    tensors = {name: db[name] for name in names(prefix)}
    return tensors, [tensor.attrs.get("__metadata__") for tensor in tensors.values()]
"""


class Many:
    """The methods of `Database` that move them."""

    _session: Session

    def put_many(
        self,
        mapping: Mapping[str, Any],
        prefix: str = "",
        *,
        replace: bool = False,
        chain: str | None = None,
        chunks: Chunks = None,
        compression: str | None = None,
        message: str | None = None,
    ) -> list[str]:
        """Stores each value under `prefix` and its key, in one commit. Returns the names.

        Values and options are as for `put`; extents in `chunks` are for the tensors of their rank.
        With `replace`, the other tensors under the prefix are deleted, though the past of those
        with a `block` chain stays readable until it is pruned.
        """
        if replace:
            require_replaceable(prefix)
        for key in mapping:
            if not isinstance(key, str):
                raise TypeError(f"the keys become names, so they are strings, and not {key!r}")
        values = {prefix + key: value for key, value in mapping.items()}
        settings = settings_of(chain, chunks, compression)

        # Only a transaction of its own can be repeated, if another writes the same names meanwhile.
        attempts = MOST_ATTEMPTS if self._session.open_transaction is None else 1
        while True:
            attempts -= 1
            is_sent = False
            try:
                with self._session.joined_transaction(message):
                    _store(self._session, values, settings)
                    if replace:
                        drop_others(self._session, prefix, values.keys())
                    is_sent = True
                return list(values)
            except errors.ConflictError:
                if attempts == 0 or not is_sent:
                    raise

    def get_many(
        self,
        prefix: str = "",
        *,
        tag: str | None = None,
        commit: int | None = None,
        at: datetime | str | None = None,
        framework: str | None = None,
    ) -> dict[str, Any]:
        """The values under `prefix`, all from one commit, by their names without it.

        `framework` is "numpy" or "torch". By default it is "torch" if the tensors came from PyTorch
        and that is installed, so the result suits `load_state_dict`. NumPy gets bfloat16 as
        float32, and sparse tensors as SciPy's.
        """
        if framework not in (None, "numpy", "torch"):
            raise ValueError(f'framework is "numpy" or "torch", not {framework!r}')
        program = Program(f"{_FETCH}\nfetch_({quote(prefix)})", {})
        past = past_of(tag=tag, commit=commit, at=at)
        with self._session.stream(program, format="pack", **past) as response:
            tensors, notes = _pack.read_value(response, lambda values: values)
        if not tensors:
            warn(errors.ServerWarning(f"no name starts with {prefix!r}, so the result is empty"))

        is_pytorchs = any(isinstance(note, dict) and note.get("format") == "pt" for note in notes)
        if framework is None and is_pytorchs and importlib.util.find_spec("torch"):
            framework = "torch"
        convert = _for_torch if framework == "torch" else _for_numpy
        return {name.removeprefix(prefix): convert(tensors.pop(name)) for name in list(tensors)}

    def put_dataset(
        self,
        prefix: str,
        dataset: xarray.Dataset | xarray.DataArray,
        *,
        append_dim: str | None = None,
        chunks: Chunks | Mapping[str, int] = None,
        chain: str | None = None,
        compression: str | None = None,
        message: str | None = None,
    ) -> list[str]:
        """Stores each variable and coordinate as `prefix/name`, in one commit. Returns the names.

        Variables in files or in Dask are streamed, and those of `open_dataset` never leave the
        server. With `append_dim`, they continue the stored ones along that dimension. `chunks` is
        as for `put`, or maps dimensions to extents; from rank 3 up, its default is "auto".
        """
        from eindb import _datasets

        return _datasets.put_dataset(
            self._session,
            prefix,
            dataset,
            append_dim=append_dim,
            chunks=chunks,
            chain=chain,
            compression=compression,
            message=message,
        )

    def open_dataset(
        self, prefix: str, *, commit: int | None = None, tag: str | None = None
    ) -> xarray.Dataset:
        """The tensors under `prefix` as they are now, or at a commit or a tag, for xarray to
        compute on in the server. Changing the dataset never changes what is stored.
        """
        from eindb import _datasets

        return _datasets.open_dataset(self._session, prefix, past_of(commit=commit, tag=tag))


def _for_numpy(values: Values) -> Any:
    return values.data if values.coords is None else to_scipy(values)


def _for_torch(values: Values) -> Any:
    """PyTorch has neither strings nor times."""
    return values.data if values.data.dtype.kind in "UmM" else to_torch(values)


def _store(session: Session, values: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    # These go first, since they may read what the others replace.
    lazy = {name: x for name, x in values.items() if isinstance(x, Tensor) or is_dask(x)}
    uploads = []
    for name, x in lazy.items():
        x = as_array(x, session) if is_on(session, x) else x
        is_sparse = isinstance(x, Tensor) and x.layout == "sparse"
        uploads.append(Upload(name, x, settings_for(settings, [x.ndim], is_sparse)))
    if uploads:
        upload_all(session, uploads)

    for name, source in values.items():
        if name in lazy:
            continue
        try:
            local = Values.of(source)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{name!r} cannot be stored: {error}") from None
        own = settings_for(settings, [len(local.shape)], local.coords is not None)
        body = _pack.bfloat16_body(local) if local.dtype == "bfloat16" else local.body()
        info = session.call("PUT", tensor_path(name), body, **own)
        # The attrs of a tensor that is replaced stay as they are, so that no diff shows them.
        if is_from("torch", "Tensor", source) and info["version"] == 1:
            StoredTensor(session, name).annotate(PYTORCH_ATTRS)
