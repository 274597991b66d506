"""Real arrays from packages and a model hub, and a made-up cube that is larger than any of them."""

from pathlib import Path
from typing import Any

import iris_sample_data
import ml_dtypes
import netCDF4
import numpy as np
import safetensors.numpy
import skimage.data
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from tests.harness import Server, tensor_path

MAP_SHAPE = (360, 720)
MAP_BYTES = 4 * MAP_SHAPE[0] * MAP_SHAPE[1]


def checkpoint() -> dict[str, NDArray[Any]]:
    """The weights of a small language model."""
    path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors")
    weights: dict[str, NDArray[Any]] = safetensors.numpy.load_file(path)
    assert all(values.dtype == ml_dtypes.bfloat16 for values in weights.values())
    return weights


def real_arrays() -> dict[str, NDArray[Any]]:
    air = _climate("A1B_north_america.nc", "air_temperature")
    return {
        "A1B air temperature": air,
        "A1B air temperature to two decimals": air.round(2),
        "OSTIA sea temperature": _climate("ostia_monthly.nc", "surface_temperature"),
        "hybrid height": _climate("hybrid_height.nc", "air_potential_temperature"),
        "the astronaut": skimage.data.astronaut(),
        "a bfloat16 weight matrix": checkpoint()["model.layers.10.mlp.up_proj.weight"],
    }


def _climate(file: str, variable: str) -> NDArray[Any]:
    """With NaN for missing values, as xarray gives them."""
    with netCDF4.Dataset(Path(iris_sample_data.path, file)) as dataset:
        return np.asarray(np.ma.filled(dataset[variable][:], np.nan))


def temperatures(random: np.random.Generator, steps: int) -> NDArray[np.float32]:
    """Maps of a climate, seasons, travelling waves and noise, rounded to two decimals."""
    north = np.linspace(-1, 1, MAP_SHAPE[0], dtype=np.float32)[:, None]
    east = np.linspace(0, 2 * np.pi, MAP_SHAPE[1], dtype=np.float32)
    cube = np.empty((steps, *MAP_SHAPE), np.float32)
    for step in range(steps):
        climate = 300 - 45 * north**2 + 12 * north * np.sin(step / 232)
        waves = 4 * np.cos(9 * north) * np.sin(6 * east - step / 5)
        cube[step] = (climate + waves + 0.3 * random.standard_normal(MAP_SHAPE)).round(2)
    return cube


def upload(server: Server, name: str, values: NDArray[Any], **parameters: Any) -> Any:
    """Sends the elements without copying them, and returns the tensor's info."""
    body = np.ascontiguousarray(values).reshape(-1).view(np.uint8).data
    parameters |= {"dtype": values.dtype.name, "shape": ",".join(map(str, values.shape))}
    return server.request("PUT", tensor_path(name, ".bin"), body, **parameters).json()


def assert_holds(server: Server, name: str, values: NDArray[Any]) -> None:
    """To the bit."""
    stored = server.request("GET", tensor_path(name, ".bin")).ok().body
    expected = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
    assert np.array_equal(np.frombuffer(stored, np.uint8), expected), f"{name} differs"
