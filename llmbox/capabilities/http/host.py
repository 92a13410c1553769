from pathlib import Path

import webencodings

from llmbox.capabilities.gate import Effect, Gate
from llmbox.capabilities.http.client import Client, Request
from llmbox.capabilities.http.scope import Scope, Target
from llmbox.capabilities.text import Decoder
from llmbox.sandbox.capability import Call, CallError, Method, Result


class Http:
    folder = Path(__file__).parent

    def __init__(self, scope: Scope, gate: Gate) -> None:
        self._client = Client(scope)
        self._gate = gate
        self.methods: dict[str, Method] = {"http.request": self._request}

    @property
    def description(self) -> str:
        return (self.folder / "api.d.ts").read_text("utf-8")

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _request(self, call: Call) -> Result:
        method = call.argument("method", str)
        if method not in ("GET", "POST"):
            raise CallError(
                "ERR_INVALID_HTTP_TOKEN", f"{method!r} is not a method that can be used"
            )
        given = call.argument("headers", dict)
        headers = {name.lower(): str(value).strip(" \t") for name, value in given.items()}
        request = Request(method, Target.parse(call.argument("url", str)), headers, call.body)
        if method != "GET":
            self._gate.record(Effect(method, request.target.url))
        response = await self._client.fetch(request)
        decoder = Decoder(response.charset if webencodings.lookup(response.charset or "") else None)
        text = decoder.decode(response.body, final=True)
        status = {"status": response.status, "statusText": response.reason}
        return Result({**status, "url": response.url, "headers": dict(response.headers)}, text)
