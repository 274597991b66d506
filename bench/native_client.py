"""libcurl on one connection, for requests so small that Python's own HTTP would cost the most."""

from __future__ import annotations

import pycurl

from tests.harness import Server


class NativeClient:
    def __init__(self, server: Server) -> None:
        self._url = server.url
        self._curl = pycurl.Curl()
        self._curl.setopt(pycurl.PROXY, "")
        self._curl.setopt(pycurl.FAILONERROR, True)
        self._curl.setopt(pycurl.BUFFERSIZE, 512 << 10)

    def get(self, target: str) -> bytes:
        self._curl.unsetopt(pycurl.CUSTOMREQUEST)
        self._curl.setopt(pycurl.HTTPGET, True)
        return self._send(target)

    def patch(self, target: str, body: str) -> bytes:
        self._curl.setopt(pycurl.CUSTOMREQUEST, "PATCH")
        self._curl.setopt(pycurl.POSTFIELDS, body)
        return self._send(target)

    def _send(self, target: str) -> bytes:
        self._curl.setopt(pycurl.URL, self._url + target)
        return bytes(self._curl.perform_rb())
