"""JSON over HTTP with bounded retries, for retriever and model servers alike."""

import os
import threading
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from sqrc_env.errors import SqrcError

_RETRIES = 4
_PASSING_FAULTS = (408, 429, 500, 502, 503, 504)
_CONNECT_SECONDS = 10


class WebError(SqrcError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def without_password(url: str) -> str:
    """For messages and for files that people share."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


class JsonClient:
    """Safe to use from many threads, and after a fork."""

    backoff_seconds = 0.5

    def __init__(self, timeout: float, token: str | None = None) -> None:
        self._timeout = (_CONNECT_SECONDS, timeout)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._local = threading.local()

    def call(self, url: str, body: object = None) -> Any:
        """A POST of `body`, or with none a GET."""
        method, shown = "GET" if body is None else "POST", without_password(url)
        try:
            reply = self._session().request(
                method, url, json=body, headers=self._headers, timeout=self._timeout
            )
        except requests.RequestException as error:
            cause = getattr(error.args[0], "reason", error)
            raise WebError(f"{shown} gave no answer ({type(cause).__name__})") from None
        try:
            reply.raise_for_status()
            return reply.json()
        except requests.RequestException:
            said = f"{reply.status_code}{'' if not reply.ok else ', but not JSON'}"
            raise WebError(
                f"{shown} answered {said}: {reply.text[:300]!r}", reply.status_code
            ) from None

    def _session(self) -> requests.Session:
        if getattr(self._local, "process", None) != os.getpid():
            retry = Retry(
                _RETRIES,
                read=2,
                allowed_methods=None,
                status_forcelist=_PASSING_FAULTS,
                backoff_factor=self.backoff_seconds,
                raise_on_status=False,
                retry_after_max=60,
            )
            self._local.process, self._local.session = os.getpid(), requests.Session()
            for scheme in ("http://", "https://"):
                self._local.session.mount(scheme, HTTPAdapter(max_retries=retry))
        session: requests.Session = self._local.session
        return session
