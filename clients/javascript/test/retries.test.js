// Needs a server at EINDB_URL; tests/clients/test_javascript.py starts one.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";

import { CommitUnknownError, connect, ConnectionError } from "eindb";

const direct = connect(process.env.EINDB_URL);

/** A proxy whose replies go through `faults` in turn, and as they are once those run out. */
async function behindProxy(context, faults, { hidesKeys = false, ...options } = {}) {
  const proxy = http.createServer(async (request, response) => {
    const headers = { ...request.headers, host: new URL(direct.url).host };
    const onward = http.request(direct.url + request.url, { method: request.method, headers });
    const [reply] = await once(request.pipe(onward), "response");
    const body = await buffer(reply);
    if (hidesKeys) delete reply.headers["eindb-idempotency"];
    (faults.shift() ?? pass)(response, reply, body);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  context.after(() => proxy.close().closeAllConnections());
  return connect(`http://127.0.0.1:${proxy.address().port}`, options);
}

const pass = (response, reply, body) =>
  response.writeHead(reply.statusCode, reply.headers).end(body);
const drop = (response) => response.destroy();
const gateway = (response) => response.writeHead(504).end("<h1>Gateway Timeout</h1>");
const cut = (response, reply, body) =>
  response
    .writeHead(reply.statusCode, reply.headers)
    .write(body.subarray(0, -1), () => drop(response));
const refusal = (status, code, headers) => (response) =>
  response.writeHead(status, headers).end(JSON.stringify({ error: { code, message: code } }));
const busy = refusal(503, "busy");

for (const fault of [drop, gateway, cut]) {
  test(`an append lands once despite "${fault.name}"`, async (context) => {
    const db = await behindProxy(context, [fault, pass, fault]);
    assert.equal((await db.append(fault.name, [[1]])).start, 0);
    assert.equal((await db.append(fault.name, [[2]])).start, 1);
    assert.deepEqual((await direct.get(fault.name)).data, BigInt64Array.of(1n, 2n));
  });
}

test("a program that writes runs once, and its reply still comes", async (context) => {
  await direct.put("counter", [0]);
  const db = await behindProxy(context, [pass, cut]);
  await db.info("counter");
  assert.equal(await db.query("counter[0] += 1\ncounter[0]"), 1n);
  assert.equal(await direct.query("counter[0]"), 1n);
});

test("a write whose large reply was lost says that it landed", async (context) => {
  await direct.put("large", [0]);
  const db = await behindProxy(context, [drop]);
  await assert.rejects(db.query("large[0] += 1\nzeros(10**6)"), { code: "reply_lost" });
  assert.equal(await direct.query("large[0]"), 1n);
});

test("a write is not repeated to a server that does not honour keys", async (context) => {
  const db = await behindProxy(context, [drop], { hidesKeys: true });
  await assert.rejects(db.append("unsafe", [[1]]), CommitUnknownError);
  assert.deepEqual((await direct.info("unsafe")).shape, [1, 1]);
});

test("a refusal settles a doubt only if it is the first copy's", async (context) => {
  const kept = refusal(504, "timeout", { "Eindb-Replayed": "reply" });
  const db = await behindProxy(context, [pass, drop, refusal(504, "timeout"), drop, kept]);
  await db.list("none/");
  await assert.rejects(db.query("1"), CommitUnknownError);
  await assert.rejects(db.query("1"), { name: "ServerError", code: "timeout" });
});

test("a proxy's own refusal does not end later retries", async (context) => {
  const db = await behindProxy(context, [(response) => response.writeHead(429).end(), drop]);
  await assert.rejects(db.list("none/"), { code: "proxy", status: 429 });
  assert.equal((await db.append("limited", [[1]])).start, 0);
});

/** Makes every `fetch` fail as Node's does. */
const failWith = (context, fault) =>
  context.mock.method(globalThis, "fetch", async () => {
    throw new TypeError("fetch failed", { cause: fault });
  });

test("a program that outlasts Node's patience is not run again", async (context) => {
  const { mock } = failWith(context, { code: "UND_ERR_HEADERS_TIMEOUT" });
  await assert.rejects(connect(direct.url).query("1"), CommitUnknownError);
  assert.equal(mock.callCount(), 1);
});

test("a write to a host without an address has not landed", async (context) => {
  failWith(context, { message: "getaddrinfo ENOTFOUND", syscall: "getaddrinfo" });
  const put = connect(direct.url, { retries: 0 }).put("x", [1]);
  await assert.rejects(put, { name: "ConnectionError", message: /ENOTFOUND/ });
});

test("reads are tried again, a bounded number of times", async (context) => {
  const faults = [busy, drop, pass, drop, drop, drop, busy];
  const db = await behindProxy(context, faults, { retries: 2 });
  assert.deepEqual(await db.list("none/"), []);
  await assert.rejects(db.list("none/"), ConnectionError);
  assert.equal(faults.length, 1);
});

test("a write to a server that is not there has not landed", async () => {
  const closed = http.createServer();
  await once(closed.listen(0, "127.0.0.1"), "listening");
  const db = connect(`http://127.0.0.1:${closed.address().port}`, { retries: 1 });
  closed.close();
  await assert.rejects(db.put("x", [1]), ConnectionError);
});
