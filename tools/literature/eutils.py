"""Carrying requests to NCBI's E-utilities, within their rate limit and through their faults."""

import os
import re
import threading
import time
from pathlib import Path
from xml.etree import ElementTree

import httpx
from filelock import FileLock
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from tools.literature.errors import Interrupted, Outage, writing
from tools.literature.keys import is_at, is_loopback, redact

LONGEST_WAIT_S = 60.0
MARGIN = 1.1  # on the time between requests, which can bunch up on their way


def api_key(url: str) -> str | None:
    """NCBI's key is for NCBI, and a mirror on another machine is not sent it."""
    return os.environ.get("NCBI_API_KEY") if is_at(url, "ncbi.nlm.nih.gov") or is_loopback(url) else None


def requests_per_second() -> int:
    return 10 if os.environ.get("NCBI_API_KEY") else 3


class RateLimit:
    """One pace for all threads and processes that share a cache: a locked file holds the time of the last request."""

    def __init__(self, path: Path, per_second: float) -> None:
        self._path, self._interval = path, MARGIN / per_second
        self._lock = FileLock(path.with_suffix(".lock"))

    def wait(self) -> None:
        with writing(self._path), self._lock:
            try:
                elapsed = time.time() - float(self._path.read_bytes())
            except (FileNotFoundError, ValueError):
                elapsed = 0.0
            time.sleep(min(max(self._interval - elapsed, 0), self._interval))  # another machine's clock may be ahead
            self._path.write_text(repr(time.time()))


class _Transient(Outage):
    """A fault that may pass."""

    def __init__(self, message: str, wait_s: float = 0) -> None:
        super().__init__(message)
        self.wait_s = wait_s


class EUtilities:
    """Retries whatever may pass."""

    def __init__(self, url: str, limit: RateLimit, timeout_s: float, retries: int, backoff_s: float) -> None:
        self.requests = 0
        self._url, self._limit, self._retries, self._backoff_s = url, limit, retries, backoff_s
        self._http = httpx.Client(timeout=timeout_s)
        self._down: tuple[float, str] = 0, ""  # until when, and why
        self._lock = threading.Lock()

    def call(self, utility: str, root: str, **fields: str) -> ElementTree.Element:
        """The reply of a utility, whole, free of errors and with the expected root element.

        Once a request has used up its retries, the next minute's requests fail at once.
        """
        if time.monotonic() < self._down[0]:
            raise Outage(self._down[1])
        retrying = Retrying(
            retry=retry_if_exception_type(_Transient),
            stop=stop_after_attempt(self._retries + 1),
            wait=self._wait,
            reraise=True,
        )
        try:
            return retrying(self._post, utility, root, fields)
        except Outage as error:
            self._down = time.monotonic() + LONGEST_WAIT_S, redact(f"PubMed did not answer: {error}")
            raise Outage(self._down[1]) from None

    def close(self) -> None:
        self._http.close()

    def _wait(self, state: RetryCallState) -> float:
        asked = getattr(state.outcome and state.outcome.exception(), "wait_s", 0)
        return min(max(asked, self._backoff_s * 2 ** (state.attempt_number - 1)), LONGEST_WAIT_S)

    def _post(self, utility: str, root: str, fields: dict[str, str]) -> ElementTree.Element:
        identity = {"api_key": api_key(self._url), "email": os.environ.get("NCBI_EMAIL")}
        form = {"db": "pubmed", "tool": "xai-refine", "retmode": "xml", **fields}
        form |= {name: value for name, value in identity.items() if value}
        self._limit.wait()
        with self._lock:
            self.requests += 1
        try:  # always POST: queries are long, and a key in a URL ends up in logs
            response = self._http.post(f"{self._url}/{utility}.fcgi", data=form)
        except httpx.HTTPError as error:
            raise _Transient(type(error).__name__) from None
        _check_status(response)
        try:
            reply = ElementTree.fromstring(response.content)
        except ElementTree.ParseError:
            raise _Transient("the reply was cut off, or is not XML") from None
        if error_text := reply.findtext("ERROR"):
            raise _Transient(error_text[:200])
        if reply.tag != root or (utility == "esearch" and not reply.findtext("Count", "").isdigit()):
            raise _Transient(f"the reply is not a whole {root}")
        return reply


def _check_status(response: httpx.Response) -> None:
    status = response.status_code
    if status in (400, 401, 403) and "api key" in response.text.lower():
        raise Interrupted("PubMed refused NCBI_API_KEY. Correct or unset it, then resume.")
    if status == 200:
        return
    # EFetch reports its own timeouts as HTTP 400, with an ERROR that may be cut off or hold a relayed page.
    said = re.search(r"<ERROR>\s*([^<]{0,200})", response.text)
    problem = f"HTTP {status}" + (f" ({' '.join(said[1].split())})" if said else "")
    if status in (400, 408, 429) or status >= 500:
        asked = response.headers.get("Retry-After", "")
        raise _Transient(problem, float(asked) if asked.isdigit() else 0)
    raise Outage(problem)
