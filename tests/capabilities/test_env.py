import pytest
from driving import value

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
