"""The console's main path in Firefox, which is driven by WebDriver BiDi."""

import itertools
import json
import shutil
import subprocess

import numpy as np
import pytest

from tests.harness import PATIENCE, clean_environment, wait_until

pytestmark = pytest.mark.full

ENTER, CONTROL = "\ue007", "\ue009"

# With --offline as well, only loopback addresses can be reached.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Tab:
    def __init__(self, socket):
        self.socket = socket
        self.ids = itertools.count()
        self.errors = []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(PATIENCE))).get("id") != number:
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def act(self, method, **params):
        return self.send(method, context=self.context, **params)

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        script = f"JSON.stringify({found}.map((each) => each.textContent))"
        target = {"context": self.context}
        reply = self.send("script.evaluate", expression=script, target=target, awaitPromise=False)
        return json.loads(reply["result"]["value"])

    def expect(self, selector, texts):
        try:
            wait_until(lambda: self.texts(selector) == texts)
        finally:
            assert self.texts(selector) == texts, self.texts("[role=alert]")

    def find(self, selector):
        wait_until(lambda: self.texts(selector))
        nodes = self.act("browsingContext.locateNodes", locator={"type": "css", "value": selector})
        return {"sharedId": nodes["nodes"][0]["sharedId"]}

    def click(self, selector):
        origin = {"type": "element", "element": self.find(selector)}
        steps = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.act("input.performActions", actions=[{"type": "pointer", "id": "p", "actions": steps}])

    def press(self, *chords):
        steps = [
            {"type": kind, "value": key}
            for chord in chords
            for kind in ("keyDown", "keyUp")
            for key in chord
        ]
        self.act("input.performActions", actions=[{"type": "key", "id": "k", "actions": steps}])


@pytest.fixture
def firefox(tmp_path):
    from websockets.sync.client import connect

    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "this test needs firefox-esr on the PATH"
    profile = tmp_path / "profile"
    profile.mkdir()
    lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    flags = ["--headless", "--offline", "--no-remote", "--remote-debugging-port=0"]
    environment = clean_environment() | {"HOME": str(tmp_path), "MOZ_CRASHREPORTER_DISABLE": "1"}
    with subprocess.Popen([program, *flags, "--profile", profile], env=environment) as process:
        try:
            note = profile / "WebDriverBiDiServer.json"
            wait_until(lambda: note.exists() and note.read_text(), PATIENCE)
            port = json.loads(note.read_text())["ws_port"]
            with connect(
                f"ws://127.0.0.1:{port}/session", proxy=None, ping_interval=None
            ) as socket:
                tab = Tab(socket)
                yield tab
                assert tab.errors == []
        finally:
            process.terminate()


def test_upload_look_and_query_with_exact_64_bit_values(firefox, serve, tmp_path):
    db = serve("--token", "secret", token="secret")
    values = np.array([[2**64 - 1, 2**53 + 1, 3], [4, 2**63 + 1, 6], [7, 8, 9]], np.uint64)
    np.save(tmp_path / "t.npy", values)
    firefox.act("browsingContext.navigate", url=db.url, wait="complete")
    firefox.find("#token-dialog[open]")
    firefox.press(*"secret", ENTER)
    firefox.expect("#count", ["0 tensors"])

    firefox.act("input.setFiles", element=firefox.find("#files"), files=[str(tmp_path / "t.npy")])
    firefox.click("dialog[open] #upload-send")
    firefox.expect(".values td", [str(value) for value in values.flat])
    firefox.expect("nav small", ["uint64[3, 3]"])
    firefox.find("path.line")
    firefox.click(".picture .frame")
    firefox.expect("td[aria-selected=true]", [str(2**63 + 1)])
    firefox.expect("[aria-busy=true]", [])
    firefox.act("browsingContext.reload", wait="complete")
    firefox.expect("td[aria-selected=true]", [str(2**63 + 1)])

    firefox.click("main a.button")
    firefox.find("textarea:focus")
    firefox.press(CONTROL + "a", *"t[0] -= 2; [t[0], -2**63]", CONTROL + ENTER)
    firefox.expect(".values td", [str(2**64 - 3), str(2**53 - 1), "1"])
    firefox.expect(".answer", [str(-(2**63))])
    firefox.expect(".run .chip", [f"Committed as commit {db.info('t')['commit']}"])
    firefox.expect("main .error", [])
