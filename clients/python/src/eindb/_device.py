"""Where a tensor is computed."""

from __future__ import annotations

from eindb._session import Session


class Device:
    """A server, as the array API standard sees it. Two are equal if their URLs are."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def url(self) -> str:
        return self._session.url

    def __repr__(self) -> str:
        return f"Device({self.url!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other.url == self.url

    def __hash__(self) -> int:
        return hash(self.url)


def session_at(device: object) -> Session | None:
    if device is not None and not isinstance(device, Device):
        raise ValueError(f"a device is a server, such as a tensor's .device, and not {device!r}")
    return None if device is None else device._session
