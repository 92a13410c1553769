import pytest
from driving import block, failure, printed, value

import llmbox


def test_only_granted_variables_can_be_read(monkeypatch):
    monkeypatch.setenv("GRANTED", "yes")
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.setenv("OTHER", "no")
    script = "['GRANTED', 'EMPTY', 'OTHER', 'UNSET', '__proto__'].map(env.get)"
    assert value(script, env=["GRANTED", "EMPTY", "UNSET"]) == ["yes", "", None, None, None]


def test_a_value_on_the_command_line_is_refused_without_repeating_it():
    with pytest.raises(llmbox.UsageError, match=r"--env TOKEN$"):
        llmbox.run("1", env=["TOKEN=hunter2"])


def test_credentials_are_masked_in_output_however_they_are_printed(monkeypatch):
    variables = {"API_KEY": 'sk-"0123456789', "PIN_KEY": "1234", "REGION": "eu-central-1"}
    variables |= {"DATABASE_URL": "postgres://app:pw@db/x", "GIT_AUTHOR_NAME": "Somebody Long"}
    for name, text in variables.items():
        monkeypatch.setenv(name, text)
    script = """
        console.log(Object.values(process.env).join(" "), JSON.stringify(env.get("API_KEY")));
        for (const letter of env.get("API_KEY") + " sk-") process.stdout.write(letter);"""
    assert printed(script, env=list(variables)) == (
        "[API_KEY masked] 1234 eu-central-1 postgres://app:[password masked]@db/x Somebody Long"
        ' "[API_KEY masked]"\n[API_KEY masked] sk-'
    )
    message = failure("throw new Error(env.get('API_KEY'))", env=["API_KEY"])
    assert (message.partition("\n")[0], "0123" in message) == ("Error: [API_KEY masked]", False)


def test_masking_comes_before_truncation(llm, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2hunter2")
    server = llm(block("'x'.repeat(44) + env.get('TOKEN') + 'x'.repeat(200)"), "Done.")
    llmbox.ask("question", env=["TOKEN"], max_output=100)
    told = server.requests[1].texts[-1]
    assert (f"{'x' * 44}SECRET\n[…" in told, "hunt" in told) == (True, False)
