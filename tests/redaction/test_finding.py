"""What is redacted, and what is not. Every value here is made up."""

import json
import random
import re
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmbox.config.options import Redaction
from llmbox.redaction.redactor import Redactor
from llmbox.redaction.vault import PLACEHOLDER, Vault
from llmbox.system.wording import cut

TAIL = "Zx81kQp0Vn4tYb7LmC2dEf5gHj9sWa3uRi6o"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2lnbmF0dXJlLW1hZGUtdXA"
KEY_BODY = "\n".join([TAIL * 2] * 3)
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{KEY_BODY}\nAb==\n-----END RSA PRIVATE KEY-----"

# Each value is between « and ».
SENSITIVE = [
    *(f"using «{prefix}{TAIL}» now" for prefix in ("ghp_", "glpat-", "sk-ant-api03-", "xoxb-", "sk_live_", "AIza")),
    f"id «{'AKIA' + 'Q' * 16}», got «{JWT}».",
    f"loaded\n«{PEM}»\ndone",
    f"«-----BEGIN PRIVATE KEY-----\n{KEY_BODY}»",
    "dsn postgres://app:«s3cr@t!»@db.example.com:5432/shop down",
    "redis://:«hunter»@cache:6379 and amqp://u:«a/b+c»@mq",
    "\x1b[36mpassword\x1b[0m=\x1b[35m«Zx81»\x1b[0m \\u001b[1m«4111111111111111»\\u001b[0m",
    r'401 "{\x22email\x22:\x22«ida@firma.example»\x22,\x22password\x22:\x22«a b»\x22}"',
    "user%5Bpassword%5D=«Zx81»&a=1 PASSWORD_PROD=«Zx81kQ» USE_API_TOKEN=«Zx82kQ»",
    "id,password,2fa_enabled,Active?,Date of the last login\n1,«hunter»,yes,yes,never\n",
    "id,password,n\n1,«hunter»,2\n\nNot sampled in full, a.log, b.log",
    "setting,value\nsmtp_password,«Zx81kQp0»\nsmtp_host,mail",
    "api_key: |\n    «one line»\n    «and more»\nname: a\napi_keys:\n  - «Zx81kQ»\n  - «Zx82kQ»\n",
    "{ api_keys: [ '«Zx81kQ»', '«Zx82kQ»' ], cookies: { sid: '«a1»', b: '«c2»' }, n: 'x' }",
    '<wsse:Password Type="Text">«Zx81»</wsse:Password> map[X-Api-Key:[«Zx82»] A:[b]]',
    "define('DB_PASSWORD', '«Zx81kQ»'); jdbc:oracle:thin:scott/«tiger»@db:1521/x",
    "docker login -u me -p «Zx81» reg; Server=db;Password=«two words»;Db=1",
    "INSERT INTO users (name, password) VALUES ('ann', '«a,b»'), (now(), '«hunter»');",
    "iban «de89370400440532013000» and «GB29-NWBK-6016-1331-9268-19», «4111111111111111».0",
    f"app[1]: «{(TAIL * 2)[:70]}»\napp[1]: «{(TAIL * 2)[1:71]}»\napp[1]: done",
    "?password=«%5BZx81kQp0»&x=1 last_token=«Zx82kQp0» «BE68 5390 0754 7034»-2026",
    "x,y,z\npassword,address_line1,user\n«hunter2x»,1 Main St,bob",
    "app:«pw12»@tcp(db:3306)/shop",
    "Server=db;User Id=sa;Password=«p,w!1»;Encrypt=true",
    "jdbc:mysql://db/x?user=a&password=«abc»&ssl=true",
    f"GET /v1?api_key=«k-1»&page=2&key=«{TAIL}»&X-Amz-Signature=«{TAIL}1» HTTP/1.1",
    "GET /in?next=%2Fa%3Ftoken%3D«t0k3n»%26x%3D1 200",
    "> Authorization: Bearer «abc»\n> Proxy-Authorization: Basic «YW5uOnB3»\nnext",
    "header was Bearer «a1b2c3d4e5», then Basic «YW5uOmh1bnRlcg==» too",
    "map[Authorization:[Bearer «opaque»] Accept:[a]]",
    "Cookie: sid=«a1b2»; theme=«dark»\nSet-Cookie: s=«zz9»; Path=/; HttpOnly",
    'level=info password=«hunter» user=ann client_secret="«two words»" X-Api-Key: «a-1»',
    '{"password":"«a b»","n":1,"accessToken":"«xyz»","cvv":«123»,"user":"ann"}',
    r'{"body":"{\"password\":\"«hunter»\",\"user\":\"ann\"}"}',
    "{ user: 'ann', password: '«hunter»' } Map(1) { 'api_key' => '«k»' }",
    "db:\n  password: «correct horse» # changed\n  host: db\nDB_PASS = «x1»\nexport STRIPE_KEY=«a1b2c3d4»",
    '- name: DB_PASSWORD\n  value: «hunter»\n{"name":"API_TOKEN","value":"«t»"}',
    "<user>ann</user><password>«hunter»</password>",
    "run --password «hunter» --v; curl -s -u ann:«pw» x; mysql -u root -p«pw2» shop",
    "the password is «hunter22», I think",
    "POST https://hooks.slack.com/services/«T000/B000/made0up0path» 200",
    'id,"API key",password,note\n1,«k1»,«pw»,a\n2,«k2»,"«p,w»",b\n\n3,,«x»,c',
    "name;Passwort\nann;«geheim»\r\nbo;«x y»",
    "│ (index) │ token │\n├───┼───┤\n│ 0       │ '«abc»' │\n└──┴──┘",
    "token=«Zx81kQp0Vn» ok\nretrying with «Zx81kQp0Vn».",
    "from=<«ann.lee+x@example.com»> to '«o'neil@mail.example.co.uk»', «zoë@example.de».",
    r"?to=«ann%2Bx%40example.com»&a=1 u%3D«bo%40example.org» \n«cy@example.com» «di@example.com».json",
    "paid «4111111111111111», «5500 0055 5555 5559», «3782-822463-10005» card_no=«4222222222222»",
    "to «DE89370400440532013000» and «GB82 WEST 1234 5698 7654 32» and «BE68 5390 0754 7034» EUR",
]  # fmt: skip
ORDINARY = [
    "docker login ghcr.io && mkdir -p build/out\nbob,Forgot password?,open\nann,Printer broken,closed",
    "Failed to fetch secret: AccessDenied\nAuthorization: failed for user bob\nreset_password: success",
    'Message-ID: <20260301.4411@mx1.example.com> {"time_to_first_token":412}',
    "request_id=9f86d081884c7d659a2feaa0c55ad015 sha256:" + "ab12" * 16,
    "session_id=123e4567-e89b-12d3-a456-426614174000 sessionid:0x14ed93111f20000",
    "at 1772460307707 1772460307707123 1772460307707123456 2026-03-02T14:05:07.707Z",
    "blk_4111111111111111 blk_-4111111111111111 trace_id=4111111111111111 0.4111111111111111",
    "4111111111111112 DE89370400440532013001 41111111-1111-1111-1111-111111111111",
    "root@web1 ann@ip-10-0-0-1.ec2.internal git@github.com:a/b.git ssh://ann@box.example.com",
    "getty@tty1.service icon@2x.png left-pad@1.3.0 Object@1b6d3586 aes128-gcm@openssh.com",
    "Failed password for root from 10.0.0.1; pam_unix(sshd:auth): authentication failure",
    "sudo: ann : PWD=/home/ann ; cat /etc/passwd: denied; (using password: YES)",
    "Invalid token: signature has expired. Basic authentication is off; the bearer of news",
    'max_tokens=100 token_count=5 next_page_token=abc123 cache_key=a1b2c3d4e5f6a7b8c9 key=v code=500',
    '{"password":null,"token":"","secret":"***","has_password":true,"auth":{"a":1},"pass":12}',
    'const token = env.get("TOKEN"); f({ password: row.password, token: string });\npassword: ${PW}',
    "https://example.com:8080/a@b task-0123456789abcdefghijkl",
    "login failed, bad password\nretrying, second time",
    "call +1 415 555 2671 from 203.0.113.9",
]  # fmt: skip


def redactor(*extras):
    return Redactor(Redaction(extras), Vault())


def shape(text):
    return re.sub(PLACEHOLDER, "█", text)


@pytest.mark.parametrize("marked", SENSITIVE)
def test_each_value_and_nothing_else_is_replaced_and_comes_back(marked):
    redact, text = redactor(), re.sub("[«»]", "", marked)
    assert shape(redacted := redact(text)) == re.sub("«[^»]*»", "█", marked)
    assert (redact(redacted), redact.vault.restore(redacted)) == (redacted, text)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_arrives_unchanged(text):
    assert redactor()(text) == text


def test_a_row_or_a_line_of_a_key_is_known_when_it_is_later_printed_alone():
    redactor = Redactor(Redaction(), Vault())
    redactor(f"id,login,password\n1,ann,Zx81kQ\n\n{PEM}")
    assert "Zx82" not in redactor("[ { line: 9, text: '8,bob,Zx82kQ' } ]")
    assert TAIL not in redactor(f"key.log:3: {TAIL * 2}")
    assert redactor(other := "north,bob,Zx83kQ\n8,bob,Zx84kQ,5") == other


def test_more_can_be_asked_for():
    text = "203.0.113.9:80 2001:db8::1 127.0.0.1 v1.2.3.4 14:05:07 +1 415 555 2671, (415) 555-2671 +0100 ACC-12"
    expected = "█:80 █ 127.0.0.1 v1.2.3.4 14:05:07 █, █ +0100 █"
    assert shape(redactor("ip", "phone", r"/acc-\d+/i")(text)) == expected


def test_a_placeholder_is_the_same_on_one_machine_and_differs_on_another(monkeypatch, tmp_path):
    here = redactor()("ann@example.com")
    assert redactor()(quote("ann@example.com")) == f"{here}_url"
    assert redactor()("ann@example.com") == here != redactor()("bo@example.com")
    monkeypatch.setenv("LLMBOX_HOME", str(tmp_path / "other"))
    assert redactor()("ann@example.com") != here


@given(st.text(st.characters(codec="utf-8", exclude_categories=["C", "Z"])), st.integers(1, 3))
def test_a_password_is_whole_at_any_depth_of_json(rest, depth):
    text = json.dumps({"password": (password := f"q7{rest}Z"), "after": "kept"})
    for _ in range(depth - 1):
        text = json.dumps({"body": text})
    redact = redactor()
    found = json.loads(redact(text))
    for _ in range(depth - 1):
        found = json.loads(found["body"])
    assert found["after"] == "kept"
    assert re.fullmatch(PLACEHOLDER, found["password"])
    if password.isascii():
        assert redact.vault.restore(found["password"]) == password


@pytest.mark.parametrize("value", ["ann.lee@example.com", "4111 1111 1111 1111", "GB82 WEST 1234 5698 7654 32"])  # fmt: skip
def test_a_cut_leaves_no_fragment(value):
    for width in range(4, len(value) + 6):
        assert shape(redactor()(cut(f"by: {value} then", width))).rstrip("… ") in ("by:", "by: █")


PARTS = ["token", "password", "Cookie", "key", "=", ":", ": ", " ", '"', "\\", "@", "a", "a.", "4111", "://"]  # fmt: skip
PARTS += ["eyJ", "sk-", "%40", ",", "\n", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----", "bearer ", "DE89 ", "&", "_", "(", "curl ", "basic "]  # fmt: skip
PARTS += ["\x1b[0m", "\\x22", "[", "'", "|", "- ", "insert into t (password) values ", "id,password\n1,a\n", "iban", TAIL, ";"]  # fmt: skip


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS), max_size=30))
def test_any_text_can_be_redacted(parts):
    redact = redactor("ip", "phone")
    assert not redact.vault.unknown_in(redact("".join(parts)))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_repetitive_text_is_no_trap(seed):
    """A rule whose time grew with the square of the text would take hours over these."""
    choose = random.Random(seed)
    for _ in range(6):
        unit = "".join(choose.choices(PARTS, k=choose.randint(1, 4)))
        text = f"{unit * (100_000 // len(unit))}\n\n\n\nby ann@example.com"
        assert "ann@" not in redactor("ip", "phone")(text)
