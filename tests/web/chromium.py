"""Debian's Chromium with WebGPU on SwiftShader, and a plain static server on loopback."""

import contextlib
import functools
import http.server
import shutil
import threading

from playwright.sync_api import sync_playwright

# With no GPU, WebGPU and the compositor both have to be told to use SwiftShader, or a canvas stays blank.
SOFTWARE_GPU = [
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-angle=swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--disable-gpu-watchdog",
]


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(folder):
    """Gives the folder's address."""
    handler = functools.partial(QuietHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=SOFTWARE_GPU)
        yield browser
        browser.close()
