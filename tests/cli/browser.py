"""Headless Chromium, driven over a pipe through its DevTools protocol. It opens no socket."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --no-sandbox --remote-debugging-pipe --disable-gpu --disable-dev-shm-usage "
    "--disable-background-networking --disable-component-update --disable-sync --no-first-run "
    "--disable-extensions --disable-breakpad --no-pings --hide-scrollbars"
)
NO_HOSTS = "--host-resolver-rules=MAP * ~NOTFOUND"
FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
PATIENCE = 120


def _pipe():
    """Its ends lie above the two descriptors that Chromium must get."""
    low = os.pipe()
    ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in low]
    for end in low:
        os.close(end)
    return ends


class Browser:
    def __init__(self, profile):
        its_input, self._requests = _pipe()
        self._replies, its_output = _pipe()
        connect = f'exec "$@" 3<&{its_input} 4>&{its_output}'
        arguments = [PROGRAM, *FLAGS.split(), NO_HOSTS, f"--user-data-dir={profile}", "about:blank"]
        self._process = subprocess.Popen(
            ["bash", "-c", connect, "bash", *arguments],
            pass_fds=(its_input, its_output),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        os.close(its_input)
        os.close(its_output)
        self._unread, self._events, self._serial, self._session = b"", [], 0, {}

    def __enter__(self):
        target = self.ask("Target.createTarget", url="about:blank")
        self._session = self.ask("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.ask(f"{domain}.enable")
        return self

    def __exit__(self, *_):
        # It ends when its pipe does.
        os.close(self._requests)
        os.close(self._replies)
        try:
            self._process.wait(PATIENCE)
        finally:
            self._process.kill()

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._replies], [], [], PATIENCE)[0], "Chromium does not answer"
            more = os.read(self._replies, 1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def ask(self, method, **params):
        self._serial += 1
        request = {"id": self._serial, "method": method, "params": params, **self._session}
        os.write(self._requests, json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._serial:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def _seen(self, *methods):
        return [event["params"] for event in self._events if event["method"] in methods]

    def open(self, path, width=1200, height=900, scheme="light"):
        self.ask(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.ask("Emulation.setEmulatedMedia", features=features)
        self._events.clear()
        self.ask("Page.navigate", url=path.as_uri())
        while not self._seen("Page.loadEventFired"):
            self._receive()
        self.evaluate(FRAMES)

    def evaluate(self, expression):
        reply = self.ask(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.textContent)"
        )

    def scroll_to(self, selector):
        """Gives the element's box once the page has seen the scroll, which hides any tip."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView()")
        self.evaluate(FRAMES)
        return self.evaluate(f"{element}.getBoundingClientRect().toJSON()")

    def mouse(self, action, x, y, **more):
        self.ask("Input.dispatchMouseEvent", type=f"mouse{action}", x=x, y=y, **more)
        self.evaluate(FRAMES)

    def drag(self, y, start, end):
        self.mouse("Pressed", start, y, button="left", clickCount=1)
        self.mouse("Moved", end, y, button="left")
        self.mouse("Released", end, y, button="left", clickCount=1)

    def complaints(self):
        """All that the console has shown since the page was opened."""
        return self._seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")

    def requests(self):
        return [seen["request"]["url"] for seen in self._seen("Network.requestWillBeSent")]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.ask("Page.captureScreenshot")["data"]))
