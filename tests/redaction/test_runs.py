"""Redaction from end to end: what leaves, and that the work still gets done."""

import json
import re
import sqlite3
from pathlib import Path

import pytest
from commands import exits
from driving import block, configure, home, printed, tree

import llmbox
from llmbox.redaction.vault import PLACEHOLDER

EMAIL, CARD, PASSWORD = "o'neil+x@example.com", "4111111111111111", 'h$&u"n\\t(er2'
FILES = {
    "app.log": f"2026-03-02T14:00:00Z INFO login {EMAIL}\n2026-03-02T14:00:01Z ERROR declined\n"
    f"2026-03-02T14:00:02Z INFO card {CARD} token=t0k3n-made-up\n",
    "users.csv": f"email,password,n\n{EMAIL},swordfish,1\nbo@example.org,marlin,2\n",
}
PRIVATE = ("neil", "example.org", "411111", "t0k3n", "swordfish", "marlin")
HERE = {"mounts": ["."]}


@pytest.fixture(autouse=True)
def logs_and_users():
    tree(FILES)


def leaked(text):
    return [each for each in PRIVATE if each in text]


def sent(model):
    return json.dumps([each.body for each in model.requests])


def stored():
    with sqlite3.connect(home() / "history.sqlite") as store:
        text = "\n".join(store.iterdump())
    store.close()
    return text


def using(llm, *replies, kind="EMAIL"):
    """A model that writes the first placeholder of that kind that it was shown in place of §."""
    turns = iter(replies)

    def reply(request):
        seen = re.search(rf"{kind}_[0-9a-f]{{8}}", "\n".join(request.texts))
        return next(turns).replace("§", seen[0] if seen else "")

    return llm(reply)


def test_nothing_private_is_sent_stored_or_reported_and_the_answer_is_real(llm):
    script = "console.log(fs.read('app.log'), fs.read('users.csv')); chart([{x: '§', y: 1}], {x: 'x', y: 'y'}); throw Error(fs.read('app.log'))"
    model = using(llm, block(script), "It was §: app.log:2 and users.csv:2.")
    done = exits(0, f"What of {EMAIL}?", "--mount", ".", "--report", "r.html")
    assert done.stdout == f"It was {EMAIL}: app.log:2 and users.csv:2.\n"
    assert f"users.csv:2  {EMAIL},swordfish,1" in done.stderr
    assert "masked 1 card, 2 emails, 3 secrets" in done.stderr
    assert [*map(leaked, (sent(model), stored(), Path("r.html").read_text()))] == [[]] * 3
    assert "".join(model.requests[-1].texts).count("stand for private values") == 1


def test_the_model_hears_of_placeholders_only_if_there_are_any(llm):
    model = llm(block("1 + 1"), "2")
    assert llmbox.ask("q").receipt.masked == ()
    assert "private values" not in sent(model)


def test_cited_lines_far_down_a_table_are_redacted_by_its_header(llm):
    tree({"big.csv": "id,password\n" + "".join(f"{n},swordfish\n" for n in range(99))})
    llm(block("fs.read('big.csv').length"), "See big.csv:50.")
    result = llmbox.ask("q", preview=False, report="r.md", **HERE)
    assert result.evidence[0].text == "48,swordfish"
    assert leaked(stored() + Path("r.md").read_text()) == []


def test_a_workbooks_preview_is_redacted(llm):
    llmbox.run(
        "fs.writeRows('u.xlsx', fs.rows('users.csv')); fs.remove('users.csv')", mounts=[".:rw"]
    )
    model = llm("ok")
    llmbox.ask("about u.xlsx", **HERE)
    assert (leaked(sent(model)), "password: (masked)" in sent(model)) == ([], True)


@pytest.mark.parametrize(
    "script",
    [
        "for (const c of fs.read('app.log')) process.stdout.write(c)",
        *(f"console.log(' '.repeat({n}) + fs.read('app.log').repeat({times}))" for n in (0, 9) for times in (3, 9000)),
        "const [head, row] = fs.lines('users.csv'); head + `\\n${row}`.repeat(1e5)",
        "console.log({text: ' '.repeat(9958) + fs.read('app.log')})",
        "tree = [...fs.rows('users.csv')]; console.table(tree); tree",
    ],
)  # fmt: skip
def test_no_fragment_gets_out_of_split_or_clipped_output(llm, script):
    model = llm(block(script), "Done.")
    shown = []
    result = llmbox.ask("q", preview=False, max_output=160, on_event=shown.append, **HERE)
    assert (leaked(sent(model)), result.rounds[0].error) == ([], None)
    assert "".join(x.text for x in shown if isinstance(x, llmbox.Output)) == result.rounds[0].output


@pytest.mark.slow
@pytest.mark.parametrize(
    "expression",
    [
        "[...fs.lines('app.log', {match: '§'})].length",
        "[...fs.grep(/login §$/, 'app.log')].length",
        "[...fs.grep(new RegExp(`login ${'§'}`), 'app.log')].length",
        "fs.read('app.log').match('§').length",
        "fs.sql(`select n from 'users.csv' where email = '§'`)[0].n",
        "fs.sql(`select n from 'users.csv' where email = §`)[0].n",
        "fs.sql(`select n from 'users.csv' where regexp_matches(lower(email), '^§$')`)[0].n",
        "fs.sql(`select n from 'users.csv' where email = ?`, ['§'])[0].n",
        "Object.groupBy(fs.rows('users.csv'), (row) => row.email).§.length",
        '+(JSON.parse(\'{"a": "§"}\').a === String.raw`§`) // §',
    ],
)
def test_a_placeholder_in_a_script_is_the_real_value(llm, expression):
    using(llm, block(expression), "Done.")
    [played] = llmbox.ask("q", **HERE).rounds
    assert (played.output, played.error) == ("1\n", None)


def test_a_placeholder_in_a_url_is_encoded(llm, serve):
    server = serve({"/u": "ok"})
    using(llm, block(f"http.get('{server.url}/u?e=§')"), "Done.")
    llmbox.ask("q", http=True, **HERE)
    assert server.requests[0].path.endswith("?e=o'neil%2Bx%40example.com".replace("'", "%27"))


@pytest.mark.parametrize(
    "write",
    [
        '`{"password": "§", "n": 2}`',
        "JSON.stringify({password: '§', n: 2})",
        "JSON.stringify({password: 'X'.replace('X', '§'), n: 2})",
    ],
)
def test_a_configuration_file_is_rewritten_without_damage(llm, write):
    tree({"app.json": json.dumps({"password": PASSWORD, "n": 1})})
    scripts = "fs.read('app.json')", f"fs.write('app.json', {write})"
    model = using(llm, *map(block, scripts), "Done.", kind="SECRET")
    llmbox.ask("q", preview=False, mounts=[".:rw"])
    assert json.loads(Path("app.json").read_text()) == {"password": PASSWORD, "n": 2}
    assert "er2" not in sent(model)


def test_one_that_cannot_be_restored_is_an_error_and_is_never_written(llm):
    using(llm, block("fs.read('app.log')"), "§", block("fs.write('a.txt', '§')"), "It is §.")
    options = {"preview": False, "mounts": [".:rw"]}
    assert llmbox.ask("q", **options).answer == EMAIL
    with pytest.warns(RuntimeWarning, match="in place of a real value"):
        result = llmbox.ask("again", continue_last=True, **options)
    assert "is not known" in result.rounds[0].error
    assert not Path("a.txt").exists()


def test_a_session_keeps_its_values_and_streams_real_ones(llm):
    using(llm, "§", "Still §")
    events = []
    with llmbox.Session(on_event=events.append, **HERE) as session:
        assert [session.ask(x).answer for x in "ab"] == [EMAIL, f"Still {EMAIL}"]
    assert "".join(x.text for x in events if isinstance(x, llmbox.Text)) == f"{EMAIL}Still {EMAIL}"


def test_data_that_only_looks_like_a_placeholder_is_data(llm):
    tree({"ids.txt": "CARD_00000001\n"})
    llm(block("fs.read('ids.txt')"), block("fs.read('ids.txt').includes('CARD_00000001')"), "ok")
    assert llmbox.ask("q", preview=False, **HERE).rounds[1].output == "true\n"


def test_an_answer_in_json_is_checked_and_given_with_real_values(llm):
    tree({"app.log": json.dumps({"password": PASSWORD}), "users.csv": ""})
    using(llm, '{"p": "§"}', kind="SECRET")
    schema = {"properties": {"p": {"pattern": "er2$"}}}
    assert json.loads(llmbox.ask("app.log", schema=schema, **HERE).answer) == {"p": PASSWORD}


def test_a_saved_job_works_and_is_private(llm):
    using(llm, block("[...fs.grep('§', 'app.log')].length"), "One.")
    llmbox.ask("q", save="job.js", **HERE)
    assert exits(0, "run", "job.js", "--mount", ".").stdout == "1\n"
    assert (Path("job.js").stat().st_mode & 0o777, leaked(stored())) == (0o600, [])


def test_run_prints_real_data_and_stores_none():
    assert printed("fs.read('users.csv')", **HERE) == FILES["users.csv"]
    assert leaked(stored()) == []


def test_variables_and_parameters_that_are_credentials_are_redacted(llm):
    given = {"env": {"API_TOKEN": "made-up-1234", "REGION": "eu-west-1"}}
    given["args"] = {"hook": "https://example.com/in/a1b2c3d4e5", "most": "5"}
    model = llm(
        block("[env.get('API_TOKEN'), env.get('REGION'), args.hook, args.most].join()"), "ok"
    )
    [played] = llmbox.ask("q", **given).rounds
    assert re.sub(PLACEHOLDER, "█", played.output) == "█,eu-west-1,█,5\n"
    assert not re.search("made-up|a1b2", sent(model) + stored())


def test_no_redact_still_hides_llmboxs_own_key_and_a_later_run_redacts_what_it_continues(llm):
    model = llm(block("fs.read('users.csv') + fs.read('k.txt')"), "ok", "ok")
    tree({"k.txt": "is my-own-made-up-key"})
    llmbox.ask("q", redact=False, api_key="my-own-made-up-key", **HERE)
    assert ("swordfish" in sent(model), "my-own" in sent(model) + stored()) == (True, False)
    llmbox.ask("and?", continue_last=True)
    assert leaked(json.dumps(model.requests[-1].body)) == []


def test_settings_and_flags_add_up():
    configure('redact = ["ip"]')
    question = ["10.1.2.3 ACC-1 ann@example.com", "--show-prompt"]
    shown = exits(0, *question, "--redact", r"/ACC-\d/").stdout
    assert re.sub(PLACEHOLDER, "█", shown).endswith("█ █ █\n")
    assert exits(0, *question, "--no-redact").stdout.endswith(f"{question[0]}\n")
    assert "takes ip, phone or /REGEX/" in exits(2, *question, "--redact", "names").stderr
    assert "not a valid pattern" in exits(2, *question, "--redact", "/(/").stderr


def test_a_subagent_is_sent_placeholders_and_its_answer_is_real(llm):
    model = using(llm, "It is §")
    script = "await agents.run('general', fs.read('app.log'))"
    assert printed(script, agents=True, **HERE) == f"It is {EMAIL}"
    assert leaked(sent(model) + stored()) == []
