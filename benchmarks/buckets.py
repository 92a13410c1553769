"""Reading 2,000 small gzipped objects, beside downloading them with boto3's transfer manager.

It starts SeaweedFS on loopback, so `weed` must be on PATH. conda-forge has it, as seaweedfs.
"""

import gzip
import os
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, suppress

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from timing import LLMBOX, race, report

OBJECTS, LINES = 2000, 200
IDENTITY = (
    '{"identities": [{"name": "me", "actions": ["Admin", "Read", "Write", "List"],'
    ' "credentials": [{"accessKey": "made-up", "secretKey": "made-up-too"}]}]}'
)
DOWNLOAD = """
import boto3, boto3.s3.transfer as transfer, tempfile
s3 = boto3.client("s3")
pages = s3.get_paginator("list_objects_v2").paginate(Bucket="logs", Prefix="app/")
with tempfile.TemporaryDirectory() as folder:
    with transfer.create_transfer_manager(s3, transfer.TransferConfig()) as manager:
        keys = enumerate(each["Key"] for page in pages for each in page["Contents"])
        for done in [manager.download("logs", key, f"{folder}/{n}") for n, key in keys]:
            done.result()
"""
SCRIPTS = {
    "fs.lines": "fs.lines('**/*.gz', {match: 'ERROR'}).reduce((n) => n + 1, 0)",
    "fs.logs": "fs.logs('.', {level: 'error'}).reduce((n) => n + 1, 0)",
}


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def serve() -> subprocess.Popen[bytes]:
    with open("identity.json", "w") as file:
        file.write(IDENTITY)
    names = [f"{x}.port{y}" for x in ("s3", "master", "volume", "filer") for y in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    for name in [each for each in os.environ if each.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{ports['s3.port']}",
        AWS_ACCESS_KEY_ID="made-up",
        AWS_SECRET_ACCESS_KEY="made-up-too",
        AWS_EC2_METADATA_DISABLED="true",
        no_proxy="127.0.0.1",
    )
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0"]
    command += ["-s3.config=identity.json", *(f"-{name}={port}" for name, port in ports.items())]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def fill() -> None:
    s3 = boto3.client("s3", config=Config(request_checksum_calculation="when_required"))

    def put(number: int) -> None:
        day, minute = 1 + number // 100, number % 100 * 10
        start = f"2026-03-{day:02}T{minute // 60:02}:{minute % 60:02}"
        lines = (
            f"{start}:{at // 4:02}Z {'INFO' if at % 20 else 'ERROR'} GET /{os.urandom(12).hex()}\n"
            for at in range(LINES)
        )
        body = gzip.compress("".join(lines).encode())
        s3.put_object(Bucket="logs", Key=f"app/2026/03/{day:02}/{number}.log.gz", Body=body)

    for _ in range(60):
        with suppress(BotoCoreError, ClientError):
            s3.create_bucket(Bucket="logs")
            break
        time.sleep(1)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, range(OBJECTS)))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), serve() as server:
        try:
            fill()
            ours = {
                title: [LLMBOX, "run", "-q", "-e", script, "--mount", "s3://logs/app"]
                for title, script in SCRIPTS.items()
            }
            times = race(ours | {"boto3": [sys.executable, "-c", DOWNLOAD]}, repeats=3)
        finally:
            server.kill()
    for title in SCRIPTS:
        assert int(times[title].output) == OBJECTS * LINES // 20
        report(title, times[title].seconds, "boto3's transfer manager", times["boto3"].seconds)


if __name__ == "__main__":
    main()
