"""What the package does without being asked."""

from dataclasses import dataclass


@dataclass(slots=True)
class Settings:
    """Change the attributes of `eindb.settings`."""

    summaries: bool = True
    """Whether `repr` has the server compute a tensor's summary."""

    progress: bool | None = None
    """Whether long transfers and queries show a bar. None means on a terminal or in a notebook."""

    quiet_download_bytes: float = 32 << 20
    """The most that another library may fetch from a tensor without a `DownloadWarning`."""


settings = Settings()
