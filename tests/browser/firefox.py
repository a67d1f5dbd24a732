"""Drives the installed Firefox by Marionette, its own protocol: JSON behind a length, over TCP.

Playwright needs its own build of Firefox, or a newer one than Debian has.
"""

import base64
import json
import socket
import subprocess
import time
from contextlib import contextmanager

import imagecodecs
import numpy as np

from tests.browser.conftest import TIMEOUT_MS
from tests.browser.screens import Shot

# WebDriver's codes for the keys that type nothing.
KEYS = {
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Alt": "\ue00a",
    "Escape": "\ue00c",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
}
PREFERENCES = {
    "marionette.port": 0,
    # Firefox then looks up no name, so it reaches nothing but the site, which has a number.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}


def until(find, what):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not (found := find()):
        assert time.monotonic() < deadline, f"Firefox never had {what}."
        time.sleep(0.05)
    return found


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self.send("NewSession")
        self.send("SetWindowRect", width=1200, height=800)

    def _receive(self):
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value")

    def evaluate(self, expression, *arguments):
        return self.send("ExecuteScript", script=f"return {expression}", args=arguments)

    def wait_for(self, selector, text=""):
        shows = """[...document.querySelectorAll(arguments[0])].some(
          (each) => each.checkVisibility() && each.textContent.includes(arguments[1]))"""
        until(lambda: self.evaluate(shows, selector, text), f"{selector} {text}")

    def press(self, *combinations):
        actions = [
            {"type": way, "value": KEYS.get(key, key)}
            for combination in combinations
            for way, order in (("keyDown", 1), ("keyUp", -1))
            for key in combination.split("+")[::order]
        ]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def drag(self, start, end):
        there, onward = ({"type": "pointerMove", "x": x, "y": y} for x, y in (start, end))
        down, up = ({"type": way, "button": 0} for way in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [there, down, onward, up]}
        self.send("PerformActions", actions=[mouse])

    def shoot(self):
        """The first view."""
        self.wait_for(".pane:not([data-waiting]) .pane-window", "W")
        box = self.evaluate("document.querySelector('.pane').getBoundingClientRect().toJSON()")
        left, top, right, bottom = (round(box[side]) for side in ("left", "top", "right", "bottom"))
        pixels = imagecodecs.png_decode(base64.b64decode(self.send("TakeScreenshot", full=False)))
        return Shot(pixels[top:bottom, left:right, :3].astype(np.int16), np.array([left, top]))


@contextmanager
def started(program, profile):
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            named = profile / "MarionetteActivePort"
            port = until(lambda: named.exists() and named.read_text(), "a port")
            with (
                socket.create_connection(("127.0.0.1", int(port)), TIMEOUT_MS / 1000) as link,
                link.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()
