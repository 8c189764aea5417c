"""Talks to one server through the SDK, and turns its failures into the hub's errors."""

import time
import weakref
from collections import deque
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from aggregation_hub import InputError, RunError

if TYPE_CHECKING:
    import ssl

    import httpx
    from label_studio_sdk.core.client_wrapper import SyncClientWrapper

Json: TypeAlias = dict[str, Any]

_LONGEST_PAUSE = 60
"""The most seconds to wait, whatever a busy server asks for."""
_MINUTE = 60
_PATIENCE_WITH_A_QUOTA = 10
"""This many times the usual pauses add up to over a minute, after which a quota starts anew."""
_CONNECT_SECONDS = 10
_NOT_STARTED = (429, 503)
_WHERE_TOKENS_ARE = "Copy a token from Account & Settings in Label Studio."


class Refused(RunError):
    """The server understood a request, and did not carry it out."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unanswered(RunError):
    """No reply tells whether the server carried a request out."""


class _NotStarted(RunError):
    """The request never reached Label Studio, so any request may be sent again."""

    def __init__(self, message: str, pause: float = 0) -> None:
        super().__init__(message)
        self.pause = pause


class _OverQuota(_NotStarted):
    """The server takes no more requests from this token for now."""


class _Pace:
    """Holds the requests of any minute to a limit."""

    def __init__(self, requests_per_minute: int) -> None:
        self._sent_at: deque[float] = deque(maxlen=requests_per_minute)

    def wait(self) -> None:
        """Returns once another request may be sent."""
        if len(self._sent_at) == self._sent_at.maxlen:
            time.sleep(max(self._sent_at[0] + _MINUTE - time.monotonic(), 0))
        self._sent_at.append(time.monotonic())


@cache
def _pace_of(url: str, requests_per_minute: int) -> _Pace:
    """The source, the sink and a schedule's next run all draw on the server's one quota."""
    return _Pace(requests_per_minute)


class Client:
    """Sends requests with either kind of token, and repeats those that are safe to repeat.

    It uses the SDK's transport and its renewal of tokens. The SDK's typed methods take longer to
    import and to parse replies than the rest of an idle sync, and its retries duplicate writes.
    """

    pauses = (0.5, 2.0, 5.0)
    """Seconds to wait before each new try."""

    def __init__(self, url: str, token: str, timeout: float, requests_per_minute: int) -> None:
        import httpx

        self.url = url
        self._token = token
        self._timeout = timeout
        self._http = httpx.Client(
            timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS), verify=_trusted()
        )
        weakref.finalize(self, self._http.close)
        self._sdk: SyncClientWrapper | None = None
        self._recognized = False
        self._pace = _pace_of(url, requests_per_minute)
        self.date: str | None = None
        """The server's clock at its latest reply."""

    def get(self, path: str, **params: Any) -> Any:
        return self.call("GET", path, **params)

    def authorize(self) -> dict[str, str]:
        """The headers for one request that the caller sends itself, such as for a picture."""
        self._pace.wait()
        return self._session().get_headers()

    def delete(self, path: str, body: object = None) -> None:
        """Deletes something, unless it is gone already."""
        try:
            self.call("DELETE", path, body)
        except Refused as error:
            if error.status != 404:
                raise

    def call(self, method: str, path: str, body: object = None, **params: Any) -> Any:
        """The reply's JSON. A POST that may have been carried out is never sent again."""
        for pause in self.pauses:
            try:
                return self._call_once(method, path, body, params)
            except _OverQuota as error:
                time.sleep(error.pause or pause * _PATIENCE_WITH_A_QUOTA)
            except _NotStarted as error:
                time.sleep(max(pause, error.pause))
            except Unanswered:
                if method == "POST":
                    raise
                time.sleep(pause)
        return self._call_once(method, path, body, params)

    def _call_once(self, method: str, path: str, body: object, params: Json) -> Any:
        response = self._send(method, path, body, params)
        if response.status_code == 401:
            # An access token may lapse on its way, or by another clock. A new session renews it.
            self._sdk = None
            response = self._send(method, path, body, params)
        self.date = response.headers.get("date")
        status, said = response.status_code, _detail(response)
        problem = f"{self.url} answered {method} /api/{path} with {status}{said and f' ({said})'}."
        if status == 401:
            raise self._bad_token(said)
        if status == 403:
            raise InputError(f"{problem} Use the token of a user who may do this.")
        if response.is_redirect:
            raise InputError(
                f"{self.url} redirects to {response.headers.get('location')}. "
                "Set `url` to the address at which Label Studio itself answers."
            )
        if status in _NOT_STARTED:
            wait = response.headers.get("retry-after", "")
            pause = min(int(wait), _LONGEST_PAUSE) if wait.isdecimal() else 0
            if status == 429:
                raise _OverQuota(f"{problem} Lower `requests_per_minute`, and run again.", pause)
            raise _NotStarted(f"{problem} It is busy: run again later.", pause)
        if status >= 500 or status == 408:
            raise Unanswered(f"{problem} Look at the server's log, and run again.")
        self._recognized |= "json" in response.headers.get("content-type", "")
        if not self._recognized and status in (200, 404):
            raise InputError(
                f"{self.url} does not answer as Label Studio does. "
                "Set `url` to what comes before /projects in your browser's address bar."
            )
        if response.is_error:
            raise Refused(problem, status)
        try:
            return response.json() if response.content else None
        except ValueError:
            raise Unanswered(f"{problem} The reply is not whole JSON. Run again.") from None

    def _send(self, method: str, path: str, body: object, params: Json) -> "httpx.Response":
        import httpx

        self._pace.wait()
        try:
            transport = self._session().httpx_client
            return transport.request(f"api/{path}", method=method, params=params, json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise _NotStarted(
                f"cannot reach {self.url} ({error}). Check `url`, and that Label Studio is running."
            ) from None
        except httpx.TimeoutException:
            raise Unanswered(
                f"{self.url} took over {self._timeout:g} seconds to answer {method} /api/{path}. "
                "Run again, or raise `timeout`."
            ) from None
        except httpx.RequestError as error:
            raise Unanswered(
                f"{self.url} broke off {method} /api/{path} ({error}). Run again."
            ) from None

    def _session(self) -> "SyncClientWrapper":
        """The SDK's session, with an access token in hand if the token is a personal one."""
        from label_studio_sdk.core.api_error import ApiError
        from label_studio_sdk.core.client_wrapper import SyncClientWrapper

        try:
            self._sdk = self._sdk or SyncClientWrapper(
                base_url=self.url, api_key=self._token, max_retries=0, httpx_client=self._http
            )
            self._sdk.get_headers()
        except (ApiError, ValueError) as error:
            if isinstance(error, ApiError) and error.status_code in (400, 401, 403):
                raise self._bad_token(_sentence(error.body)) from None
            raise _NotStarted(
                f"{self.url} did not renew the token. Check `url`, and that the server is running."
            ) from None
        return self._sdk

    def _bad_token(self, said: str) -> InputError:
        if "legacy" in said:
            return InputError(
                f"{self.url} has legacy tokens turned off. "
                "Use a personal access token, from Account & Settings in Label Studio."
            )
        return InputError(f"{self.url} refused the token ({said}). {_WHERE_TOKENS_ARE}")


@cache
def _trusted() -> "ssl.SSLContext":
    """The trusted certificates, loaded once because that takes longer than most requests."""
    import httpx

    return httpx.create_ssl_context()


def _detail(response: "httpx.Response") -> str:
    try:
        return _sentence(response.json()) if response.is_error else ""
    except ValueError:
        return ""


def _sentence(body: object) -> str:
    if isinstance(body, dict):
        body = body.get("validation_errors") or body.get("detail") or body
    return " ".join(str(body).split())[:200].rstrip(".")
