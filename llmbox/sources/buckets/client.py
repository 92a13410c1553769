"""The three requests that a mount makes of S3, and their failures in a script's terms."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import closing, suppress
from typing import Any, TypeVar

import boto3
from botocore import exceptions
from botocore.config import Config

from llmbox.errors import CallError
from llmbox.sources.buckets.names import Object
from llmbox.sources.mounts.spec import BUCKET
from llmbox.system.threads import in_thread

T = TypeVar("T")

AT_ONCE = 16
ATTEMPTS = 4
FIRST_WAIT = 0.1
_CONFIG = Config(
    max_pool_connections=AT_ONCE,
    connect_timeout=10,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
    response_checksum_validation="when_required",  # some servers give a range the whole's checksum
)
_DROPPED = (exceptions.HTTPClientError, exceptions.IncompleteReadError)
_MISSING = ("404", "NoSuchKey", "NotFound")
_WRONG_REGION = (
    "301",
    "PermanentRedirect",
    "AuthorizationHeaderMalformed",
    "IllegalLocationConstraintException",
    "InvalidRegion",
)
_BAD_CREDENTIALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken")
_SIGN_IN = "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_CHANGED = "ESTALE", "it changed while it was being read. Run again, to read it as it now is"


class Client:
    """Making one takes a third of a second, so do that in a thread."""

    def __init__(self, name: str) -> None:
        self._s3 = _translated(
            lambda: boto3.Session(region_name=os.environ.get("AWS_REGION") or None).client(
                "s3", config=_CONFIG
            ),
            name,
            "",
        )
        self._turns = asyncio.Semaphore(AT_ONCE)

    def close(self) -> None:
        self._s3.close()

    async def pages(
        self, bucket: str, prefix: str, by_folder: bool, size: int = 1000
    ) -> AsyncIterator[tuple[list[Object], list[str]]]:
        """The objects whose keys start so. With `by_folder`, those deeper come as folders' keys."""
        asked = {"Bucket": bucket, "Prefix": prefix, "MaxKeys": size} | (
            {"Delimiter": "/"} if by_folder else {}
        )
        name = f"{BUCKET}{bucket}/{prefix}"
        while True:
            page = await self._call(lambda: self._s3.list_objects_v2(**asked), name, "ListBucket")
            objects = [
                Object(bucket, x["Key"], x["Size"], x["ETag"], x["LastModified"].timestamp())
                for x in page.get("Contents", ())
                if x["Key"].startswith(prefix)
            ]
            yield objects, [each["Prefix"][:-1] for each in page.get("CommonPrefixes", ())]
            if not page.get("IsTruncated"):
                return
            if (token := page.get("NextContinuationToken")) in (
                None,
                asked.get("ContinuationToken"),
            ):
                raise _error(name, "EPROTO", "the server cut its listing short, with no way on")
            asked["ContinuationToken"] = token

    async def look_up(self, bucket: str, key: str) -> Object | None:
        try:
            head = await self._call(
                lambda: self._s3.head_object(Bucket=bucket, Key=key),
                f"{BUCKET}{bucket}/{key}",
                "GetObject",
            )
        except CallError as error:
            if error.code == "ENOENT" or (
                error.code == "EACCES" and await self._lacks(bucket, key)
            ):
                return None
            raise
        size, mtime = head["ContentLength"], head["LastModified"].timestamp()
        return Object(bucket, key, size, head["ETag"], mtime)

    async def _lacks(self, bucket: str, key: str) -> bool:
        """If a policy allows listing only a prefix, S3 says that a missing key is denied."""
        with suppress(CallError):
            objects, _ = await anext(self.pages(bucket, key, by_folder=False, size=1))
            return all(each.key != key for each in objects)
        return False

    async def read(self, wanted: Object, start: int, stop: int) -> bytes:
        """Of that very version."""
        try:
            return await self._call(
                lambda: self._read(wanted, start, stop), wanted.name, "GetObject"
            )
        except CallError as error:
            if error.code == "ENOENT":
                raise _error(
                    wanted.name, "ESTALE", "it was deleted while it was being read"
                ) from None
            raise

    def _read(self, wanted: Object, start: int, stop: int) -> bytes:
        """boto3 retries a request, but not a body that breaks off."""
        span = {"Range": f"bytes={start}-{stop - 1}"} if stop - start < wanted.size else {}
        for attempt in range(ATTEMPTS):
            reply = self._s3.get_object(
                Bucket=wanted.bucket, Key=wanted.key, IfMatch=wanted.etag, **span
            )
            with closing(reply["Body"]) as body:
                if reply.get("ETag", wanted.etag).strip('"') != wanted.etag.strip('"'):
                    raise _error(wanted.name, *_CHANGED)
                if reply.get("ContentLength", stop - start) != stop - start:
                    raise _error(
                        wanted.name, "EPROTO", "the server gave other bytes than were asked"
                    )
                with suppress(*_DROPPED):
                    if len(data := bytes(body.read())) == stop - start:
                        return data
            time.sleep(FIRST_WAIT * 2**attempt)
        raise _error(wanted.name, "ECONNRESET", f"its connection was dropped {ATTEMPTS} times")

    async def _call(self, request: Callable[[], T], name: str, action: str) -> T:
        async with self._turns:
            return await in_thread(lambda: _translated(request, name, action))


def _translated(request: Callable[[], T], name: str, action: str) -> T:
    """`action` is the right that the request needs."""
    try:
        return request()
    except exceptions.ClientError as error:
        raise _error(name, *_refusal(error.response, action)) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise _error(name, "EAUTH", f"no AWS credentials were found. {_SIGN_IN}") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        reason = f"{str(error).rstrip('.')}. Check the network, AWS_REGION and AWS_ENDPOINT_URL"
        raise _error(name, "ECONNRESET", reason) from None
    except CallError:
        raise
    except (exceptions.BotoCoreError, ValueError) as error:
        raise _error(name, "EAUTH", f"the AWS settings cannot be used: {error}") from None


def _refusal(response: Any, action: str) -> tuple[str, str]:
    fault, headers = response.get("Error", {}), response["ResponseMetadata"].get("HTTPHeaders", {})
    code = fault.get("Code")
    said = f"{code}: {fault.get('Message') or 'no reason was given'}"
    if code in _MISSING:
        return "ENOENT", "no such object"
    if code == "NoSuchBucket":
        return "ENXIO", "there is no such bucket. Check its name, and AWS_ENDPOINT_URL"
    if code in _WRONG_REGION:
        region = fault.get("Region") or headers.get("x-amz-bucket-region")
        return (
            "EREGION",
            f"the bucket is in another region ({said}). Set AWS_REGION={region or '…'}",
        )
    if code == "InvalidObjectState":
        return "ENODATA", "it is archived, as in Glacier. Restore it first, or leave it out"
    if code in ("412", "PreconditionFailed", "InvalidRange"):
        return _CHANGED
    if code in _BAD_CREDENTIALS:
        return "EAUTH", f"the AWS credentials were refused ({said}). {_SIGN_IN}"
    if code in ("403", "AccessDenied"):
        what = "listing it" if action == "ListBucket" else "reading it"
        return "EACCES", f"{what} was denied ({said}). The credentials need s3:{action}"
    return "EIO", f"S3 answered {said}"


def _error(name: str, code: str, reason: str) -> CallError:
    return CallError(code, f"{code}: '{name}': {reason}", path=name)
