// Needs a server at EINDB_URL; tests/clients/test_javascript.py starts one.

import assert from "node:assert/strict";
import { test } from "node:test";

import { connect, EindbError, ServerError } from "eindb";

const db = connect(process.env.EINDB_URL);
const floats = (...values) => Float32Array.of(...values);

test("a bare typed array is a vector of its own dtype", async () => {
  const view = Int16Array.of(9, 1, 2, 9).subarray(1, 3);
  for (const [data, dtype] of [
    [view, "int16"],
    [Buffer.from("ab"), "uint8"],
    [Uint8ClampedArray.of(1, 255), "uint8"],
    [BigUint64Array.of(0n, 2n ** 64n - 1n), "uint64"],
  ]) {
    assert.equal((await db.put("bare", data)).dtype, dtype);
    assert.deepEqual([...(await db.get("bare")).data], [...data]);
  }
});

test("plain arrays keep 64-bit integers and what is not finite", async () => {
  await db.put("plain", [[2n ** 63n - 1n], [-(2n ** 63n)]]);
  assert.deepEqual((await db.get("plain")).data, BigInt64Array.of(2n ** 63n - 1n, -(2n ** 63n)));
  const odd = [NaN, -Infinity, -0, 1e20, 0.1];
  await db.put("plain", odd);
  assert.deepEqual([...(await db.get("plain")).data], odd);
});

test("a reply has JavaScript's own values where they are exact", async () => {
  const program = `{"n": len(x), "sum": x.sum(), "big": 2**53 + 1, "nan": float("nan"),
    "all": x.all(), "text": "é\\n", "none": None, "list": [x[:0], 1.5], "items": 1j, "__proto__": 1}`;
  assert.deepEqual(await db.query(program, { x: Int32Array.of(1, 2) }), {
    n: 2,
    sum: 3n,
    big: 2n ** 53n + 1n,
    nan: NaN,
    all: true,
    text: "é\n",
    none: null,
    list: [{ dtype: "int32", shape: [0], data: new Int32Array() }, 1.5],
    items: { dtype: "complex128", shape: [], data: Float64Array.of(0, 1) },
    ["__proto__"]: 1,
  });
});

test("parameters are values, alone or beside tensors", async () => {
  const params = { s: '1"\r\n', digits: "12", k: 2n ** 60n + 1n, names: ["a", "b"], no: null };
  const program = "[s, digits, k, names, no]";
  assert.deepEqual(await db.query(program, params), Object.values(params));
  assert.deepEqual(await db.query(program, { ...params, x: floats(1) }), Object.values(params));
});

test("a parameter may be named query", async () => {
  assert.equal(await db.query("query @ query", { query: floats(1, 2) }), 5);
  assert.equal(await db.query("query", { query: "a word", x: floats(1) }), "a word");
});

test("an option that is null is left out, and so are a URL's query and fragment", async () => {
  await connect(`${db.url}/?page=2#top`).put("optional", [1], { chain: null });
  assert.deepEqual((await db.get("optional", { tag: null })).shape, [1]);
  assert.throws(() => connect("http://ann:secret@127.0.0.1"), /give `token`/);
});

test("append says where the rows went, and get takes a slice and a version", async () => {
  await db.put(
    "rows/é ?",
    { dtype: "float32", shape: [1, 2], data: floats(1, 2) },
    { chain: "block" },
  );
  assert.equal((await db.append("rows/é ?", floats(3, 4))).start, 1);
  assert.deepEqual((await db.get("rows/é ?", { slice: ":,1" })).data, floats(2, 4));
  assert.deepEqual((await db.get("rows/é ?", { version: 1 })).shape, [1, 2]);
  assert.equal((await db.info("rows/é ?")).version, 2);
  await db.delete("rows/é ?", { force: true });
  assert.deepEqual(await db.list("rows/"), []);
});

test("a listing goes on past its first page", async () => {
  await db.query('for i in range(1001): save(f"many/{i}", 0)');
  assert.equal((await db.list("many/")).length, 1001);
});

test("what does not fit is refused before it is sent", async () => {
  const refused = (values, pattern) => assert.rejects(db.put("refused", values), pattern);
  await refused({ dtype: "float32", shape: [3], data: floats(1, 2) }, /2 elements do not fit/);
  await refused({ dtype: "int32", shape: [1], data: floats(1) }, /Int32Array, not a Float32Array/);
  await refused({ dtype: "float16", shape: [1], data: floats(65520) }, /too large for float16/);
  await refused({ data: floats(1) }, /needs a dtype and a shape/);
  const entries = { dtype: "float32", shape: [2], data: floats(1, 2) };
  await refused({ ...entries, coords: BigInt64Array.of(1n, 0n) }, /needs layout: "sparse"/);
  await refused({ ...entries, layout: "sparse", coords: [1, 0] }, /not a plain array/);
  await refused([2n ** 64n], /does not fit in 64 bits/);
  await refused([floats(1)], /cannot be inside a list/);
  await refused([1, undefined], /Undefined cannot be sent/);
  await refused(new Date(), /Date cannot be sent/);
  await assert.rejects(db.get("bare.npy"), /picks a format/);
  await assert.rejects(db.get(".."), /not a name/);
  assert.deepEqual(await db.list("refused"), []);
});

test("a refusal has its code, status and place", async () => {
  const error = await db.query("x = 1\nones(2) + ones(3)").catch((error) => error);
  assert.ok(error instanceof ServerError && error instanceof EindbError);
  assert.deepEqual([error.code, error.status, error.line], ["shape_mismatch", 400, 2]);
});

test("a reply that fails after its start is an error, not a shorter tensor", async () => {
  const late = "1 // (arange(4_000_000) - 3_999_999)";
  await assert.rejects(db.query(late), { name: "ConnectionError", message: /halted/ });
});

test("warnings are passed on", async () => {
  const warnings = [];
  const warned = connect(db.url, { onWarning: (message) => warnings.push(message) });
  await warned.query("x = arange(3)\nx.sort()\nx");
  assert.match(warnings.join(), /sort/);
});

test("a signal ends a query", async () => {
  const endless = db.query("while True: pass", {}, { signal: AbortSignal.timeout(50) });
  await assert.rejects(endless, { name: "TimeoutError" });
});

test("call passes keyword arguments", async () => {
  const body = "def main(x, k=2):\n    return (x * k).sum()";
  assert.ok((await fetch(`${db.url}/v1/programs/scale`, { method: "PUT", body })).ok);
  assert.equal(await db.call("scale", { x: floats(1, 2) }), 6);
  assert.equal(await db.call("scale", { x: [0.5], k: 3 }), 1.5);
});

test("watch misses nothing after the commit that it is given", async () => {
  const { commit } = await db.put("watched/a", [1]);
  await db.put("watched/b", [1]);
  await db.put("elsewhere", [1]);
  const stop = new AbortController();
  const watcher = db.watch("watched/", { since: commit, signal: stop.signal });
  assert.deepEqual((await watcher.next()).value.changed, ["watched/b"]);
  const next = watcher.next();
  await db.delete("watched/a");
  assert.deepEqual((await next).value.deleted, ["watched/a"]);
  const last = watcher.next();
  stop.abort();
  await assert.rejects(last, { name: "AbortError" });
});
