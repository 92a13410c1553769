import gc
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import forking
import pytest
import trustme
from fake_llm import FakeLLM
from hypothesis import HealthCheck, settings
from web import Server

from llmbox.providers import retries

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

# A background job ignores SIGINT, and nohup SIGHUP. The processes that tests start would inherit
# that, but they do not inherit a handler.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--unforked", action="store_true", help="start every process as users do")


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(20_000)  # the SDKs' many objects make each full collection slow


def pytest_sessionfinish():
    forking.close()


@pytest.fixture(autouse=True)
def quick_starts(request, monkeypatch):
    refused = request.config.getoption("unforked") or request.node.get_closest_marker("unforked")
    if sys.platform == "linux" and not refused:
        monkeypatch.setattr(subprocess.Popen, "_execute_child", forking.execute)


@pytest.fixture(scope="session")
def lone_authority(tmp_path_factory):
    trustme.CA().cert_pem.write_to_path(path := tmp_path_factory.mktemp("trust") / "lone.pem")
    return str(path)


@pytest.fixture(autouse=True)
def trusting_nobody(request, monkeypatch, lone_authority):
    """Each client would spend 30 ms on the machine's certificates. Only downloads need them."""
    if not request.node.get_closest_marker("model"):
        monkeypatch.setenv("SSL_CERT_FILE", lone_authority)


@pytest.fixture(autouse=True)
def own_world(monkeypatch, tmp_path, tmp_path_factory):
    """No test sees the developer's keys, proxies, settings or current folder."""
    for name in list(os.environ):
        ours = name.startswith(("ANTHROPIC_", "GEMINI_", "GOOGLE_", "OPENAI_", "LLMBOX_"))
        ours |= name.endswith("_API_KEY") or name.startswith(("AWS_", "AZURE_", "CLOUD_ML_"))
        if ours or name.lower().endswith("_proxy") or name in ("NO_COLOR", "FORCE_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LLMBOX_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    for budget in ("WALK_SECONDS", "SAMPLE_SECONDS"):  # time enough for a busy machine
        monkeypatch.setattr(f"llmbox.preview.files.{budget}", 30)


@pytest.fixture
def llm(monkeypatch):
    """llm(reply, ...) starts a scripted model, and points all three SDKs at it."""
    with ExitStack() as stack:

        def start(*script):
            server = stack.enter_context(FakeLLM(script))
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture
def serve():
    """serve({path: handler}) starts a web server on loopback."""
    with ExitStack() as stack:
        yield lambda routes, **options: stack.enter_context(Server(routes, **options))


@pytest.fixture(params=["anthropic", "gemini", "openai", "openai by chat completions"])
def provider(request, monkeypatch):
    if "chat" in request.param:
        monkeypatch.setenv("LLMBOX_MODEL", "other-model")
    return request.param.split()[0]


@pytest.fixture
def database():
    """database(path, script) makes a SQLite file, and gives the open connection."""
    with ExitStack() as stack:

        def make(path, script):
            connection = stack.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
            connection.executescript(script)
            return connection

        yield make
