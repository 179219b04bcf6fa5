"""A stock Firefox over WebDriver BiDi. Playwright's client needs commands that the ESR lacks."""

import json
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from benchmarks.browser import free_port, running


class Tab:
    def __init__(self, socket):
        self.socket, self.ids, self.errors = socket, count(1), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]
        size = {"width": 1366, "height": 768}
        self.send("browsingContext.setViewport", context=self.context, viewport=size)

    def send(self, method, **params):
        id = next(self.ids)
        self.socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(timeout=90))).get("id") != id:
            if reply["params"].get("type") == "javascript":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="interactive")

    def wait_for(self, script):
        """Its value, once that is true. `$` finds an element."""
        deadline, target = time.monotonic() + 60, {"context": self.context}
        code = f"(($) => {script})((selector) => document.querySelector(selector))"
        while time.monotonic() < deadline:
            found = self.send("script.evaluate", expression=code, target=target, awaitPromise=True)
            if value := found.get("result", {}).get("value"):
                return value
            time.sleep(0.1)
        raise TimeoutError(f"{script}: {found}")

    def press(self, selector, share=0.5):
        """Hold the mouse down, this far across an element."""
        box = f"($(`{selector}`).scrollIntoView({{ block: 'nearest' }}), $(`{selector}`).getBoundingClientRect())"
        box = json.loads(self.wait_for(f"JSON.stringify({box})"))
        x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        self._mouse({"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0})

    def release(self):
        self._mouse({"type": "pointerUp", "button": 0})

    def _mouse(self, *actions):
        mouse = {"type": "pointer", "id": "mouse", "actions": actions}
        self.send("input.performActions", context=self.context, actions=[mouse])


@contextmanager
def launch(program, profile):
    port = free_port()
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", str(port)]
    with (
        running(command, port),
        connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket,
    ):
        yield Tab(socket)
