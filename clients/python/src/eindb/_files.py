"""Storing local files, and saving tensors as files."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from eindb import _converters
from eindb._drafts import drafted
from eindb._dtypes import dtype_name, is_dtype
from eindb._formats import READABLE_ENDINGS
from eindb._http import CHUNK_BYTES, Body, Request
from eindb._names import tensor_path
from eindb._past import past_of
from eindb._session import Session
from eindb._storing import Chunks, settings_of

FilePath: TypeAlias = str | os.PathLike[str]


class Files:
    """The methods of `Database` that do so."""

    _session: Session

    def put_file(self, name: str, path: FilePath, **options: Any) -> dict[str, Any]:
        """Creates or replaces a tensor from a file, such as a CSV table.

        `options` are the parameters of an upload, such as `dtype`, `columns`, `missing`, `quote`
        and `comment`. Returns the tensor's info. For a table, its member "read" says which line
        was the header, and which were skipped.
        """
        parameters = _reading_parameters(path, options)
        return self._upload("PUT", tensor_path(name), path, parameters)

    def append_file(self, name: str, path: FilePath, **options: Any) -> dict[str, Any]:
        """As `put_file`, but appends along axis 0. The reply's "start" is the first new row."""
        parameters = _reading_parameters(path, options)
        return self._upload("POST", tensor_path(name, "/append"), path, parameters)

    def import_file(
        self,
        path: FilePath,
        *,
        prefix: str = "",
        format: str | None = None,
        replace: bool = False,
        chain: str | None = None,
        chunks: Chunks = None,
        compression: str | None = None,
        message: str | None = None,
        **options: Any,
    ) -> list[str]:
        """Stores the arrays of a file in one commit, and returns their names.

        The server reads npz, safetensors and tables, for which `options` are as for `put_file`.
        NetCDF, HDF5, Zarr, TIFF, Parquet and PyTorch's checkpoints are read here, into the group
        `prefix`, and a `ConversionWarning` names whatever could not be stored as it was.
        With `replace`, the other tensors under the prefix are deleted, as by `put_many`.
        """
        settings = settings_of(chain, chunks, compression)
        if converted := _converters.format_to_read(Path(path), format):
            if options:
                raise TypeError(f"{converted.title} files take no {', '.join(options)}")
            return _converters.import_file(
                self._session, Path(path), converted, prefix, settings, message, replace
            )
        # The server tells a file of tensors by its content, whatever its ending.
        given = _reading_parameters(path, {**options, "format": format}, (".csv", ".tsv"))
        given |= {
            "prefix": prefix or None,
            "replace": replace or None,
            "message": message,
            **settings,
        }
        reply = self._upload("POST", "/v1/import", path, given)
        return [info["name"] for info in reply["tensors"]]

    def export_file(
        self,
        path: FilePath,
        *,
        prefix: str = "",
        format: str | None = None,
        commit: int | None = None,
        tag: str | None = None,
    ) -> None:
        """Saves the tensors whose names start with `prefix`, which is taken off.

        The `format` is by default told by the file's ending: "npz", "safetensors", "csv", "netcdf",
        "netcdf3", "hdf5", "zarr", "zarr2", "tiff", "ome", "imagej" or "parquet". From "netcdf" on,
        `prefix` is a group, or one tensor's name. The file appears whole or not at all.
        """
        target, past = Path(path).resolve(), past_of(commit=commit, tag=tag)
        if converted := _converters.format_to_write(Path(path), format):
            _converters.export_file(self._session, target, converted, prefix, past)
            return
        options = {
            "format": format or target.suffix[1:].lower(),
            "prefix": prefix or None,
            **past,
        }
        request = Request("GET", "/v1/export", options)
        with (
            drafted(target) as draft,
            draft.open("xb") as file,
            self._session.open(request) as response,
        ):
            file.writelines(response.chunks())

    def _upload(
        self, method: str, route: str, path: FilePath, parameters: Mapping[str, object]
    ) -> dict[str, Any]:
        with open(path, "rb") as file:
            length = os.path.getsize(path) if os.path.isfile(path) else None  # A pipe has none.

            def chunks() -> Iterator[bytes]:
                if length is not None:
                    file.seek(0)
                return iter(lambda: file.read(CHUNK_BYTES), b"")

            body = Body(chunks, length, is_repeatable=length is not None)
            return dict(self._session.call(method, route, body, **parameters))


def _reading_parameters(
    path: FilePath, options: Mapping[str, object], endings: Collection[str] = READABLE_ENDINGS
) -> dict[str, object]:
    """Python's values as the server's parameters, with the format that the file's ending tells."""
    parameters = {name: _parameter(name, value) for name, value in options.items()}
    ending = Path(os.fspath(path).lower().removesuffix(".gz")).suffix
    if parameters.get("format") is None and ending in endings:
        parameters["format"] = ending[1:]
    return parameters


def _parameter(name: str, value: object) -> object:
    if value is None and name in ("quote", "comment"):
        return "none"  # As to NumPy and pandas; elsewhere None leaves a parameter out.
    if is_dtype(value):
        return dtype_name(value)
    if not isinstance(value, list | tuple | range):
        return value
    items = [str(item) for item in value]
    if any("," in item for item in items):
        raise ValueError(f"commas separate the items of {name}, so none can hold one: {items}")
    return ",".join(items)
