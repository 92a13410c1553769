"""--mount s3://…, against moto, through a relay that records requests and can spoil them."""

import gzip
import json
import os
import resource
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import boto3
import httpx2
import pytest
from commands import exits, saved_arguments, saved_command
from driving import block, failure, outcomes, tree, value
from moto.server import ThreadedMotoServer
from packing import workbook, zipped
from web import Page

import llmbox
from llmbox.reader.ranges import BLOCK
from llmbox.sources.buckets import copies

CSV = "region,amount\nnorth,1\nsouth,2\n"
CREDENTIALS = {"aws_access_key_id": "made-up", "aws_secret_access_key": "made-up-too"}


def log(*levels, day=2):
    lines = (f"2026-03-0{day}T10:00:{at:02}Z {level} step\n" for at, level in enumerate(levels))
    return gzip.compress("".join(lines).encode())


@pytest.fixture(scope="module")
def moto():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with httpx2.Client(
        base_url="http://{}:{}".format(*server.get_host_and_port()), trust_env=False
    ) as client:
        yield client
    server.stop()


class Bucket:
    """`spoil` is given each request and the true reply, and may give another."""

    def __init__(self, moto, serve):
        self._moto, self.name = moto, uuid.uuid4().hex
        self.url, self.spoil, self.sent = f"s3://{self.name}", lambda *_: None, 0
        self.relay = serve(SimpleNamespace(get=lambda *_: self._pass_on))
        self.s3 = boto3.client("s3", "us-east-1", endpoint_url=str(moto.base_url), **CREDENTIALS)
        self.s3.create_bucket(Bucket=self.name)
        self.app = {"mounts": [f"{self.url}/app"]}

    def put(self, objects, **more):
        for key, body in objects.items():
            self.s3.put_object(Bucket=self.name, Key=key, Body=body, **more)

    @property
    def fetched(self):
        gets = (x.path for x in self.relay.requests if x.method == "GET" and "?" not in x.path)
        return sorted(each.removeprefix(f"/{self.name}/") for each in gets)

    def _pass_on(self, request):
        path = request.path.replace("max-keys=1000", "max-keys=7")  # so that there are many pages
        reply = self._moto.request(request.method, path, headers=request.headers)
        kept = ("etag", "last-modified", "content-length", "content-range")
        headers = {x.title(): reply.headers[x] for x in kept if x in reply.headers}
        self.sent += len(reply.content)
        page = Page(reply.content, reply.status_code, headers)
        return self.spoil(request, page) or page


@pytest.fixture
def bucket(moto, serve, monkeypatch):
    for name, text in {
        **{name.upper(): text for name, text in CREDENTIALS.items()},
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, text)
    made = Bucket(moto, serve)
    monkeypatch.setenv("AWS_ENDPOINT_URL", made.relay.url)
    yield made
    made.s3.close()


def test_every_reading_function_gives_what_it_gives_on_a_folder(bucket, database):
    database("shop.db", "create table t (n); insert into t values (7)").close()
    files = {
        "app/sales.csv": CSV.encode(),
        "app/a b+c.txt": "é\n".encode(),
        "app/empty": b"",
        "app/.env": b"KEY=1",
        "app/conf.json": b'{"a": 1}',
        "app/all.zip": zipped({"in/a.csv": CSV, "in/.env": "x"}),
        "app/book.xlsx": workbook(Q1=[["n"], [5]]),
        "app/shop.db": Path("shop.db").read_bytes(),
        "app/parts/_SUCCESS": b"",
        **{f"app/parts/{n}.csv": CSV.encode() for n in range(12)},
        **{
            f"app/logs/03/0{day}/{n}.log.gz": log("INFO", "ERROR", day=day)
            for day in (1, 2)
            for n in (1, 2)
        },
    }
    tree(files)
    bucket.put(files | {"app/logs/": b""})
    calls = [
        "[fs.list(), fs.list('logs/03'), fs.list('all.zip/in')]",
        "['*', 'logs/*/', '**/2.*', 'logs/03/0{1,9}/*', '*.zip/**/*.csv'].map(fs.glob)",
        "['sales.csv', 'logs', 'all.zip/in/a.csv'].map(fs.stat).map((x) => x.isFile && x.size)",
        "['sales.csv', 'logs', 'log', '.env', 'all.zip/no'].map(fs.exists)",
        "[fs.read('./a b+c.txt'), fs.read('empty'), [...fs.bytes('conf.json')], fs.data('conf.json')]",
        "[fs.tail('sales.csv', 1), [...fs.lines('logs/**/*.gz')], [...fs.rows('all.zip/in/*')]]",
        "[...fs.grep('south', '.')]",
        "[...fs.logs('logs', {level: 'error'})].map((x) => [x.path, x.line, x.time])",
        "[fs.patterns('logs').map((x) => x.count), fs.compare('logs').length]",
        """["parts", "parts/1*.csv", "book.xlsx/Q1", "shop.db/t", "logs/03/02/*.gz"]
            .map((table) => fs.sql(`select count(*) n from '${table}'`))""",
        "require('fs').readFileSync('sales.csv', 'utf8')",
        *(f"fs.read('{name}')" for name in ("none.txt", "logs", ".env", "all.zip/in/.env")),
        "[...fs.lines('*.none')]",
    ]
    local = json.dumps(outcomes(*calls, mounts=["app"])).replace(os.getcwd(), bucket.url)
    assert outcomes(*calls, **bucket.app) == json.loads(local)


def test_nothing_outside_the_prefix_is_reached_or_asked_for(bucket):
    bucket.put(
        {"app/a.txt": "in", "app/x.key.txt": "hidden", "app-private/a.txt": "out", "a.txt": "out"}
    )
    names = [
        "../a.txt",
        "x/../../a.txt",
        "/a.txt",
        "..\\\\a.txt",
        "x//a.txt",
        "x.key.txt",
        "s3://other/a",
    ]
    names += [f"{bucket.url}/{x}" for x in ("app-private/a.txt", "app/../a.txt", "app*/a.txt", "")]
    calls = [f"[...fs.lines('{name}')]" for name in names]
    calls += ["fs.write('b.txt', '')", f"fs.write('{bucket.url}/app/b', '')"]
    assert outcomes(*calls, hide=["*.key.txt"], **bucket.app) == ["EACCES"] * len(calls)
    assert outcomes("fs.glob('{.,..}/*')", "typeof http", **bucket.app) == [[], "undefined"]
    assert all("prefix=app%2F" in each.path for each in bucket.relay.requests)


def test_a_bucket_joins_a_folder_and_one_object_can_be_mounted(bucket):
    tree({"regions.csv": "region,boss\nsouth,Ann\n"})
    bucket.put({"app/sales.csv": CSV, "app/sales.csv.bak": CSV})
    name = f"{bucket.url}/app/sales.csv"
    query = f"""fs.sql("select amount from '{name}' join 'regions.csv' using (region)")"""
    assert value(query, mounts=[".", name]) == [{"amount": 2}]
    calls = ["fs.list()", "fs.read('sales.csv')", "fs.read('sales.csv.bak')"]
    assert outcomes(*calls, mounts=[name]) == [["sales.csv"], CSV, "EACCES"]


def test_only_what_is_needed_is_listed_and_fetched_and_only_once(bucket):
    bucket.put({f"app/{day}/{n}.log.gz": log("ERROR") for day in ("01", "02") for n in range(20)})
    with llmbox.Session(**bucket.app) as session:
        first = session.run("[...fs.logs('02/*.gz')].length")
        second = session.run("""fs.sql("select count(*) n from '02/*.gz'")[0].n""")
    assert (first.stdout, second.stdout) == ("20\n", "20\n")
    assert bucket.fetched == sorted(f"app/02/{n}.log.gz" for n in range(20))
    assert all("app%2F02%2F" in x.path for x in bucket.relay.requests[1:] if "?" in x.path)
    totals = first.receipt.totals
    assert (totals.files_read, totals.bytes_read) == (20, 20 * len(log("ERROR")))


def test_past_the_limit_on_disk_objects_are_fetched_again(bucket, monkeypatch):
    monkeypatch.setattr(copies, "MAX_KEPT_GB", 0)
    bucket.put({"app/a": "1", "app/b": "2"})
    assert value("['a', 'b', 'a'].map((x) => fs.read(x))", **bucket.app) == ["1", "2", "1"]
    assert bucket.fetched == ["app/a", "app/a", "app/b"]


@pytest.mark.slow
def test_since_skips_older_objects_unless_they_are_the_baseline(bucket):
    bucket.put({"app/old.log.gz": log("INFO")})
    time.sleep(2)
    since = datetime.now(UTC).replace(microsecond=0).isoformat()
    bucket.put({"app/new.log": f"{since} ERROR down\n"})
    assert value(f"[...fs.logs('.', {{since: '{since}'}})].length", **bucket.app) == 1
    assert bucket.fetched == ["app/new.log"]
    llmbox.run(f"fs.compare('.', {{since: '{since}'}})", **bucket.app)
    assert "app/old.log.gz" in bucket.fetched


@pytest.mark.slow
def test_only_some_ranges_of_a_parquet_file_a_zip_and_a_preview_are_fetched(bucket):
    rows = "Array.from({length: 150000}, (_, n) => ({n: n % 2, noise: `${Math.random()}${Math.random()}`}))"
    llmbox.run(f"fs.writeRows('a.parquet', {rows})", mounts=[".:rw"])
    large = "".join(f"{n},{uuid.uuid4()}\n" for n in range(250_000))
    objects = {
        "app/a.parquet": Path("a.parquet").read_bytes(),
        "app/a.zip": zipped({"noise": os.urandom(5 << 20), "a.csv": CSV}),
        "app/large.csv": f"n,noise\n{large}",
    }
    bucket.put(objects)
    calls = ["""fs.sql("select sum(n) s from 'a.parquet'")""", "fs.read('a.zip/a.csv')"]
    assert outcomes(*calls, **bucket.app) == [[{"s": 75_000}], CSV]
    shown = exits(
        0, "?", "--show-prompt", "--provider=gemini", "--mount", f"{bucket.url}/app"
    ).stdout
    assert ("large.csv (10.9 MB)" in shown, "noise" in shown) == (True, True)
    assert bucket.sent < sum(map(len, objects.values())) / 6
    calls = ["fs.read('large.csv').length", "[...fs.lines('large.csv', {match: '249999,'})].length"]
    assert outcomes(*calls, **bucket.app) == [len(objects["app/large.csv"]), 1]


@pytest.mark.slow
def test_a_table_can_have_more_objects_than_a_process_usually_has_files_open(bucket):
    rows = "Array.from({length: 9000}, () => ({n: 1, noise: `${Math.random()}${Math.random()}${Math.random()}`}))"
    llmbox.run(f"fs.writeRows('a.parquet', {rows})", mounts=[".:rw"])
    assert Path("a.parquet").stat().st_size > BLOCK
    bucket.put({f"app/t/{n}.parquet": Path("a.parquet").read_bytes() for n in range(120)})
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 100, limits[1]))
    try:
        assert value("fs.sql('select sum(n) n from t')", **bucket.app) == [{"n": 120 * 9000}]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_folders_marker_a_jobs_leftovers_and_a_table_with_versions(bucket):
    names = ("d/a.csv", "d/_temporary/0/b.csv", "delta/a.csv", "delta/_delta_log/0.json")
    bucket.put({"app/d": "", **{f"app/{each}": CSV for each in names}})
    calls = [f"fs.rows('{each}').toArray().length" for each in ("d", "d/**/*.csv")]
    assert outcomes(*calls, **bucket.app) == [2, 2]
    assert "Delta Lake" in failure("fs.sql('from delta')", **bucket.app)


def test_a_cursor_gives_each_object_once_and_fetches_only_the_new(bucket):
    def news(most=99):
        script = f"fs.lines('**', {{cursor: 'c'}}).take({most}).toArray()"
        return value(script, state="state.json", **bucket.app)

    bucket.put({"app/b.log": "1\n2", "app/c.log.gz": gzip.compress(b"3\n")})
    assert (news(1), news(), news()) == (["1"], ["2", "3"], [])
    bucket.put({"app/a.log": "1\n2", "app/c.log.gz": gzip.compress(b"3\n4\n")})
    bucket.relay.requests.clear()
    assert (news(), news()) == (["1", "2", "4"], [])
    assert bucket.fetched == ["app/a.log", "app/c.log.gz"]


def test_an_answer_can_cite_an_object_and_its_job_can_be_saved(bucket, llm):
    bucket.put({"app/03/a.log.gz": log("INFO", "ERROR")})
    answer = f"See 03/a.log.gz:2 and {bucket.url}/app/03/a.log.gz:1."
    model = llm(block("[...fs.logs('.')].length"), answer)
    done = exits(0, "?", "--provider=gemini", "--mount", f"{bucket.url}/app/", "--save=job.js")
    assert done.stderr.count("✓") == 2
    assert "ERROR step" in model.requests[0].texts[0]
    assert saved_command().endswith(f"--mount {bucket.url}/app")
    assert exits(0, *saved_arguments()).stdout == "2\n"


def refusal(code, status, more=""):
    return Page(f"<Error><Code>{code}</Code><Message>no</Message>{more}</Error>", status)


def test_a_mount_that_cannot_work_is_a_usage_error(bucket, monkeypatch):
    def said(mount):
        return exits(2, "run", "-e", "1", "--mount", mount).stderr

    bucket.put({"app/a": "1"})
    assert "read-only" in said(f"{bucket.url}/app:rw")
    assert "no such object or folder" in said(f"{bucket.url}/ap")
    assert "no such bucket" in said("s3://none")
    bucket.spoil = lambda *_: refusal(
        "AuthorizationHeaderMalformed", 400, "<Region>eu-west-1</Region>"
    )
    assert "AWS_REGION=eu-west-1" in said(bucket.url)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "no AWS credentials" in said(bucket.url)


def test_a_denied_listing_and_an_archived_object_are_errors_even_in_a_search(bucket):
    bucket.put({"app/a.log": "1\n"})
    bucket.put({"app/b.log": "2\n"}, StorageClass="GLACIER")
    assert "b.log': it is archived" in failure("[...fs.grep('2', '.')]", **bucket.app)
    bucket.spoil = lambda request, _: "?" in request.path and refusal("AccessDenied", 403)
    assert "s3:ListBucket" in failure("[...fs.logs('.')]", **bucket.app)
    assert outcomes("fs.read('a.log')", "fs.exists('x')", **bucket.app) == ["1\n", "EACCES"]


def test_a_folder_is_read_under_a_policy_that_denies_looking_up_a_missing_key(bucket):
    bucket.put({"app/logs/a.log": "1\n"})
    bucket.spoil = lambda _, page: page.status == 404 and Page(status=403)
    assert outcomes("[...fs.logs('logs')].length", "fs.exists('x')", **bucket.app) == [1, False]


@pytest.mark.parametrize("script", ["[...fs.lines('a.csv')]", """fs.sql("from 'a.csv'")"""])
def test_an_object_that_changes_in_mid_read_is_an_error(bucket, script):
    bucket.put({"app/a.csv": "a,b\n" + f"1,{'x' * 997}\n" * 9000})
    bucket.spoil = lambda request, _: "range" in request.headers and bucket.put({"app/a.csv": CSV})
    assert "changed while it was being read" in failure(script, **bucket.app)


@pytest.mark.slow
def test_a_dropped_connection_is_retried_and_never_gives_a_short_result(bucket):
    def drop(times):
        def spoil(request, page):
            if request.path.endswith("a.txt") and 0 < len(bucket.fetched) <= times:
                return Page(iter([page.body[:3]]), headers=page.headers)

        bucket.relay.requests.clear()
        bucket.spoil = spoil
        return outcomes("fs.read('a.txt')", **bucket.app)

    bucket.put({"app/a.txt": "whole text"})
    assert (drop(2), drop(99)) == (["whole text"], ["ECONNRESET"])
