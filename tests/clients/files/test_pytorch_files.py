"""PyTorch's checkpoints coming in."""

import os

import pytest
from eindb import errors

pytestmark = pytest.mark.full
torch = pytest.importorskip("torch")


def test_a_checkpoint_of_training(client, tmp_path):
    model = torch.nn.Sequential(torch.nn.Conv2d(2, 3, 2), torch.nn.BatchNorm2d(3)).bfloat16()
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.randn(2, 2, 4, 4).bfloat16()).sum().backward()
    optimizer.step()
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "epoch": 3}
    torch.save(state, tmp_path / "model.bin")

    names = client.import_file(tmp_path / "model.bin", prefix="run/")
    expected = {f"run/model/{name}": tensor for name, tensor in state["model"].items()} | {
        f"run/optimizer/state/{index}/{name}": tensor
        for index, moments in state["optimizer"]["state"].items()
        for name, tensor in moments.items()
    }
    assert sorted(names) == sorted(expected)
    torch.testing.assert_close({n: client[n].to_torch() for n in names}, expected, rtol=0, atol=0)
    assert client["run/__group__"].attrs["epoch"] == 3
    assert client["run/optimizer/__group__"].attrs["param_groups"][0]["lr"] == 0.001


def test_views_lists_and_sparse_tensors(client, tmp_path):
    base = torch.arange(12.0).reshape(3, 4)
    wide = torch.sparse_coo_tensor([[0], [10**9]], [2.0], (10**6, 10**10), check_invariants=True)
    views = [base.T, base[1, ::2], torch.nn.Parameter(base), torch.tensor([1j]).conj(), base[:0]]
    torch.save({"views": views, "wide": wide}, tmp_path / "in.PT")
    client.import_file(tmp_path / "in.PT")
    for index, view in enumerate(views):
        assert torch.equal(client[f"views/{index}"].to_torch(), view)
    assert (client["wide"].layout, client["wide"][0, 10**9].item()) == ("sparse", 2)


def test_a_lone_tensor_is_named_after_its_file(client, tmp_path):
    torch.save(torch.tensor([True]), tmp_path / "mask.pth")
    assert client.import_file(tmp_path / "mask.pth") == ["mask"]


def test_what_changes_or_is_left_out_is_named(client, reported, tmp_path):
    state = {
        "small": torch.tensor([0.5, 448]).to(torch.float8_e4m3fn),
        "meta": torch.empty(2, device="meta"),
        "type": torch.float32,
    }
    torch.save(state, tmp_path / "in.pt")
    assert {line.split("'")[1] for line in reported(tmp_path / "in.pt")} == set(state)
    assert (client["in/small"].dtype, client["in/small"].tolist()) == ("bfloat16", [0.5, 448])


@pytest.mark.parametrize("is_archive", [True, False])
def test_no_code_in_a_checkpoint_runs(refused, tmp_path, is_archive):
    class Eager:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    state = {"w": torch.ones(1), "hook": Eager()}
    torch.save(state, tmp_path / "in.pt", _use_new_zipfile_serialization=is_archive)
    refused(tmp_path / "in.pt", "mkdir" * is_archive + ".*could run code")
    assert not (tmp_path / "ran").exists()


def test_a_damaged_checkpoint_writes_nothing(refused, tmp_path):
    path = tmp_path / "in.pt"
    torch.save({"w": torch.ones(10_000)}, path)
    with open(path, "r+b") as file:
        file.seek(20_000)
        file.write(b"\x55")
    refused(path, "CRC")
    os.truncate(path, 20_000)
    refused(path, "cannot be read as PyTorch")


def test_none_is_written(client, tmp_path):
    with pytest.raises(errors.BadRequestError, match="safetensors"):
        client.export_file(tmp_path / "out.pt")
