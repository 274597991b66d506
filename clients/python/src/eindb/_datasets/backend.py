"""The backend behind `xarray.open_dataset(url, engine="eindb")`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

import xarray as xr
from xarray.backends import BackendEntrypoint

from eindb._datasets.reading import read_dataset
from eindb._past import past_of
from eindb._session import Session


class Backend(BackendEntrypoint):
    description = "Open a dataset that an eindb server stores, as in http://localhost:8702/prefix"

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        drop_variables: str | Iterable[str] | None = None,
        group: str | None = None,
        commit: int | None = None,
        tag: str | None = None,
        token: str | None = None,
        ca_file: str | None = None,
    ) -> xr.Dataset:
        """The URL's path is the prefix, unless `group` is: a proxy may give the server a path."""
        url = str(filename_or_obj)
        if "://" not in url:
            raise ValueError(f"{url!r} is not an address such as http://localhost:8702/prefix")
        if group is None:
            address = urlsplit(url, allow_fragments=False)
            url = f"{address.scheme}://{address.netloc}"
            group = unquote(str(filename_or_obj)[len(url) + 1 :])
        drop = [drop_variables] if isinstance(drop_variables, str) else list(drop_variables or ())
        return read_dataset(
            Session(url, token, ca_file), group, past_of(commit=commit, tag=tag), drop
        )
