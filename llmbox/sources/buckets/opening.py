"""Checks each mounted prefix once in a session, so that a mistake shows before a model is asked."""

from contextlib import suppress
from importlib.util import find_spec

from llmbox.errors import CallError, UsageError
from llmbox.sources.buckets.copies import Copies
from llmbox.sources.buckets.names import Prefix
from llmbox.system.descriptors import allow_many_open_files
from llmbox.system.threads import in_thread


class OpenBuckets:
    def __init__(self) -> None:
        self._copies: Copies | None = None
        self._checked: dict[Prefix, Prefix] = {}

    @property
    def copies(self) -> Copies:
        """Once one has been opened."""
        assert self._copies
        return self._copies

    async def aclose(self) -> None:
        if self._copies:
            await self._copies.aclose()

    async def get(self, prefix: Prefix) -> Prefix:
        if not find_spec("boto3"):
            raise UsageError(
                f"--mount {prefix.name} needs the `s3` extra. In a checkout of llmbox, run:"
                " pip install '.[s3]'   or: uv tool install --force '.[s3]'"
            )
        try:
            self._copies = self._copies or await in_thread(lambda: _connected(prefix))
            if prefix not in self._checked:
                self._checked[prefix] = await self._check(prefix)
        except CallError as error:
            raise UsageError(f"Cannot mount {str(error).partition(': ')[2]}.") from error
        return self._checked[prefix]

    async def _check(self, prefix: Prefix) -> Prefix:
        """Credentials that may not list can still read the objects that a script names."""
        client, may_list = self.copies.client, True
        try:
            pages = client.pages(prefix.bucket, f"{prefix.key}/".lstrip("/"), False, size=1)
            if any(await anext(pages)) or not prefix.key:
                return prefix
        except CallError as error:
            if error.code != "EACCES":
                raise
            may_list = False
        with suppress(CallError):
            if prefix.key and await client.look_up(prefix.bucket, prefix.key):
                return prefix._replace(is_object=True)
        if may_list:
            raise UsageError(f"Cannot mount '{prefix.name}': there is no such object or folder.")
        return prefix


def _connected(prefix: Prefix) -> Copies:
    from llmbox.sources.buckets.client import Client

    allow_many_open_files()
    return Copies(Client(prefix.name))
