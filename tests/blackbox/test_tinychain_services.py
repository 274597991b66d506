"""A TinyChain Service: installed, written, restarted, backed up, and seen by the native API."""

import io
import re
import socket
import tarfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tinychain as tc
from tinychain.collection.tensor import Dense, Sparse

from tests.harness import ROOT, Server, tensor_path
from tests.tinychain_client import assert_reply, connect, load

PATH = "/service/shop/north/stock/1.0.0"


def stock_service(lead=None, rows=2):
    class Stock(tc.service.Service):
        NAME = "stock"
        VERSION = tc.Version("1.0.0")
        __uri__ = tc.service.service_uri(lead, "/shop/north", NAME, VERSION)

        def __init__(self):
            self.counts = tc.chain.Block(Dense((tc.I32, [rows, 3])))
            self.prices = tc.chain.Sync(Sparse((tc.F64, [rows, 3])))
            tc.service.Service.__init__(self)

        @tc.get
        def worth(self):
            return (self.counts * self.prices).sum()

        @tc.put
        def fill(self, key, value):
            return self.counts.write(value)

        @tc.post
        def restock(self, amount: tc.Int):
            return tc.after(self.counts.write(self.counts + amount), self.counts.sum())

        @tc.post
        def clear_and_fail(self):
            return tc.after(self.counts.write(0), tc.error.Conflict("changed my mind"))

    return Stock()


def installed(server):
    host = connect(server)
    host.install(stock_service())
    return host


def check_stock(host):
    assert_reply(host.get(f"{PATH}/counts"), "dense", np.int32([[4, 4, 4], [1, 2, 3]]))
    assert_reply(host.get(f"{PATH}/prices"), "sparse", [[0, 0.5, 0], [0, 0, 0]])
    assert host.get(f"{PATH}/counts", [1, 2]) == 3
    assert host.get(f"{PATH}/counts/shape") == [2, 3]
    assert host.get(f"{PATH}/worth") == 2


def test_a_service_survives_a_restart_and_a_backup(serve, tmp_path):
    server = serve()
    host = installed(server)
    host.put(f"{PATH}/fill", None, 4)
    host.put(f"{PATH}/counts", [1], load([1, 2, 3]))
    host.put(f"{PATH}/prices", [0, 1], 0.5)
    check_stock(host)

    server.kill()
    server.restart()
    check_stock(installed(server))

    with tarfile.open(fileobj=io.BytesIO(server.request("GET", "/v1/backup").ok().body)) as backup:
        backup.extractall(tmp_path / "copy" / "data", filter="data")
    with Server(tmp_path / "copy") as copy:
        check_stock(connect(copy))


def test_chains_are_ordinary_tensors_with_history(serve):
    server = serve()
    host, name = installed(server), f"{PATH[1:]}/counts"
    assert server.names() == [name, f"{PATH[1:]}/prices"]
    host.put(f"{PATH}/fill", None, 4)
    server.request("PATCH", tensor_path(name), 9, slice="0,0").ok()
    assert host.get(f"{PATH}/counts/max") == 9
    assert server.info(name)["chain"] == "block"
    assert [server.get(name, version=version).sum() for version in [1, 2, 3]] == [0, 24, 29]


def test_a_chain_that_was_replaced_by_strings_is_refused(serve):
    server = serve()
    host = installed(server)
    server.put(f"{PATH[1:]}/counts", np.full((2, 3), "a"))
    with pytest.raises(tc.error.BadRequest, match="only numbers"):
        host.get(f"{PATH}/counts")
    with pytest.raises(tc.error.BadRequest, match="only numbers"):
        host.put(f"{PATH}/fill", None, 4)


def test_a_request_is_one_transaction(serve):
    host = installed(serve())
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(lambda _: host.post(f"{PATH}/restock", {"amount": 1}), range(12))
    assert sorted(totals) == list(range(6, 78, 6))

    with pytest.raises(tc.error.Conflict):
        host.post(f"{PATH}/clear_and_fail")
    assert host.hypothetical([("total", {f"{PATH}/restock": {"amount": 1}})]) == 78
    assert host.get(f"{PATH}/counts/sum") == 72


def test_the_directory_tree_and_what_it_refuses(serve):
    host = installed(serve())
    assert host.get("/service") == {"shop": True}
    assert host.get("/service/shop/north") == {"stock": False}
    assert host.get("/service/shop/north/stock") == ["1.0.0"]
    assert host.get(f"{PATH}/NAME") == "stock"
    for error, request in [
        (tc.error.BadRequest, lambda: host.install(stock_service(rows=5))),
        (tc.error.BadRequest, lambda: host.put("/service", "shop", False)),
        (tc.error.BadRequest, lambda: host.put("/service", "a/b", True)),
        (tc.error.NotFound, lambda: host.get(f"{PATH}/nothing")),
        (tc.error.NotFound, lambda: host.put("/service/nowhere", "a", True)),
        (tc.error.MethodNotAllowed, lambda: host.post(f"{PATH}/worth")),
        (tc.error.NotImplemented, lambda: host.put(f"{PATH}/replicas", None, [])),
    ]:
        with pytest.raises(error):
            request()


def test_an_address_in_a_request_is_never_contacted(serve):
    host = connect(serve())
    with socket.create_server(("127.0.0.1", 0)) as lead:
        address = f"http://127.0.0.1:{lead.getsockname()[1]}"
        host.install(stock_service(address))
        assert host.hypothetical([("worth", {f"{address}{PATH}/worth": [None]})]) == 0
        lead.setblocking(False)
        with pytest.raises(BlockingIOError):
            lead.accept()


def test_tokens_apply(serve):
    server = serve()
    installed(server)
    server.restart("--token", "writer-token-1234", "--read-token", "reader-token-1234")
    host = connect(server)
    with pytest.raises(tc.error.Unauthorized):
        host.get(f"{PATH}/worth")
    with pytest.raises(tc.error.Forbidden):
        host.put(f"{PATH}/fill", None, 1, auth="reader-token-1234")
    with pytest.raises(tc.error.Forbidden):
        host.post(f"{PATH}/restock", {"amount": 1}, auth="reader-token-1234")
    assert host.post(f"{PATH}/restock", {"amount": 1}, auth="writer-token-1234") == 6
    assert host.get(f"{PATH}/counts/sum", auth="reader-token-1234") == 6


def test_the_example_in_the_docs(serve):
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tinychain.md").read_text(), re.S)
    server = serve()
    exec(script.replace("127.0.0.1:8702", f"127.0.0.1:{server.port}"), {})
    assert server.get("service/shop/stock/1.0.0/counts").tolist() == [[0, 0, 0], [7, 7, 7]]
