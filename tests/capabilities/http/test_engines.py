"""The recipes in docs/http.md, against real servers."""

import csv
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest
from commands import exits
from driving import eventually, failure, tree

PAGE = Path(__file__).parents[3] / "docs" / "http.md"
CLICKHOUSE = """<yandex><logger><console>1</console></logger><path>./data/</path>
<listen_host>127.0.0.1</listen_host><http_port>{port}</http_port>
<mark_cache_size>5368709120</mark_cache_size><users_config>config.xml</users_config>
<users><default><password/><profile>default</profile><quota>default</quota>
<networks><ip>127.0.0.1</ip></networks></default></users>
<profiles><default/></profiles><quotas><default/></quotas></yandex>"""


def installed(program):
    found = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")
    if not (found or os.environ.get("CI")):
        pytest.skip(f"needs {program}")
    return found or program


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(command, url):
    def is_ready():
        assert server.poll() is None, Path("server.log").read_text()
        with suppress(httpx2.TransportError):
            return httpx2.get(url, trust_env=False).is_success

    with (
        open("server.log", "w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            eventually(is_ready)
            yield
        finally:
            server.kill()


def recipe(name, port):
    """The arguments that run it, with the flags that the page gives."""
    pattern = rf"Run this with `([^`]+)`:\n\n```js\n// {name}.js\n(.*?)```"
    flags, script = re.search(pattern, PAGE.read_text(), re.DOTALL).groups()
    return "run", "-e", script, *re.sub(r"HOST:\d+", f"127.0.0.1:{port}", flags).split()


def test_clickhouse(port):
    url, program = f"http://127.0.0.1:{port}", installed("clickhouse-server")
    tree({"config.xml": CLICKHOUSE.format(port=port)})
    table = """create table logs engine = Memory as select number % 3 ? 'cart' : 'pay' as service,
        number % 10 ? 'info' : 'error' as level from system.numbers limit 3000000"""
    with running([program, "--config-file=config.xml"], url):
        httpx2.post(url, content=table, trust_env=False).raise_for_status()
        assert exits(0, *recipe("clickhouse", port)).stdout == "cart 200000\npay 100000\n"
        grant = {"allow_hosts": [f"127.0.0.1:{port}:ro"]}
        assert "readonly" in failure(f"[...http.rows('{url}/?query=drop table logs')]", **grant)
        assert "does not allow POST" in failure(f"http.post('{url}', 'drop table logs')", **grant)


def test_prometheus(port):
    url, start = f"http://127.0.0.1:{port}", int(time.time()) - 5400
    samples = (
        f'errors_total{{service="{service}"}} {rate * second} {start + second}\n'
        for service, rate in (("cart", 2), ("pay", 5))
        for second in range(0, 5400, 15)
    )
    tree({"past.txt": f"{''.join(samples)}# EOF\n", "prometheus.yml": ""})
    filling = [installed("promtool"), "tsdb", "create-blocks-from", "openmetrics", "past.txt", "db"]
    subprocess.run(filling, check=True, capture_output=True)
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=db", "--web.enable-admin-api"]
    command = [installed("prometheus"), *flags, f"--web.listen-address=127.0.0.1:{port}"]
    with running(command, f"{url}/-/ready"):
        rows = [*csv.DictReader(exits(0, *recipe("prometheus", port)).stdout.splitlines())]
        deleting = f"http.post('{url}/api/v1/admin/tsdb/delete_series?match[]=errors_total', '')"
        assert "EACCES" in failure(deleting, allow_hosts=[f"127.0.0.1:{port}/api/v1:ro"])
    assert len(rows) == 26
    assert [(x["service"], round(float(x["rate"]))) for x in rows[::13]] == [
        ("cart", 2),
        ("pay", 5),
    ]
