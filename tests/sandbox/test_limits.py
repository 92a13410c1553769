import pytest
from driving import failure, printed
from forking import children

import llmbox

TIME, MEMORY = "timed out after", "--max-memory"
RUNAWAYS = {
    "for (;;) {}": [TIME],
    "/^(a+)+\\1$/i.test('a'.repeat(50) + '!')": [TIME],
    "7n ** 300000000n": [TIME, MEMORY],
    "const again = () => void Promise.resolve().then(again); again()": [TIME, MEMORY],
    "for (;;) await 0": [TIME],
    "setTimeout(() => { for (;;) {} }, 1)": [TIME],
    "const again = () => setTimeout(again, 0); again()": [TIME],
    "setInterval(() => {}, 10)": [TIME],
    "await new Promise(() => {})": ["nothing will ever settle"],
    "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)": ["Atomics is not defined"],
    "const down = () => down() + 1; down()": ["Maximum call stack size exceeded"],
    "const down = () => { console.log(''); down() }; down()": ["Maximum call stack size exceeded"],
    "const all = []; for (;;) all.push({ n: all.length })": [MEMORY, TIME],
    "let text = ''; for (;;) text += Math.random()": [MEMORY, TIME],
    "const all = []; for (;;) all.push(1)": [MEMORY, TIME],
    "const all = new Map(); for (;;) all.set(all.size, 1)": [MEMORY, TIME],
    "new Array(2 ** 30).fill(0)": [MEMORY, TIME],
    "Array.from({ length: 1e9 })": [MEMORY, TIME],
    "'x'.repeat(3e8).split('')": [MEMORY],
    "const all = []; for (;;) all.push(new Uint8Array(1e7).fill(1))": [MEMORY],
    "new Uint8Array(2e9).fill(1)": [MEMORY],
    "Array.from({ length: 2e7 }, Math.random).sort()": [MEMORY, TIME],
    "new Array(2 ** 32 - 1).indexOf(1)": [TIME],
    "'x'.repeat(536870889)": ["Invalid string length"],
    "'x'.repeat(536870887)": [MEMORY, TIME],
}


@pytest.mark.slow
@pytest.mark.parametrize("script", RUNAWAYS)
def test_a_runaway_ends_with_its_earlier_output_kept_and_no_process_left(script):
    timeout = 0.5 if RUNAWAYS[script] == [TIME] else 1.5
    timeout = timeout if TIME in RUNAWAYS[script] else 60  # the others must not race the clock
    with pytest.raises(llmbox.ScriptError) as caught:
        llmbox.run(f"console.log('before');\n{script}", timeout=timeout, max_memory=128)
    reasons = [f"{TIME} {timeout} s" if each == TIME else each for each in RUNAWAYS[script]]
    assert any(reason in str(caught.value) for reason in reasons), caught.value
    assert caught.value.output.startswith("before\n")
    assert children() == []


def test_memory_is_stopped_by_its_own_limit_and_not_only_by_the_clock():
    script = "const all = []; for (;;) all.push({ n: all.length })"
    assert "64 MB (--max-memory)" in failure(script, max_memory=64)


def test_garbage_does_not_count_against_the_memory_limit():
    script = "let n = 0; for (let i = 0; i < 300; i++) n += new Array(2e5).fill(i).length; n"
    assert printed(script, max_memory=64) == "60000000"


def test_simple_catastrophic_backtracking_falls_back_to_a_linear_engine():
    assert printed("/^(a+)+$/.test('a'.repeat(60) + '!')", timeout=20) == "false"


def test_a_million_levels_of_json_parse():
    assert printed("JSON.parse('['.repeat(1e6) + ']'.repeat(1e6)).length") == "1"


@pytest.mark.parametrize(
    ("script", "shown"),
    [("'\\ud800'", "\ufffd"), ("2n ** 64n", f"{2**64}n"), ("new Date(NaN)", "Invalid Date")],
)
def test_values_that_hang_the_engines_own_wrapper_are_shown(script, shown):
    assert printed(script) == shown


@pytest.mark.parametrize("limits", [{"timeout": 0}, {"timeout": float("nan")}, {"max_memory": 1}])
def test_a_senseless_limit_is_a_usage_error(limits):
    flag = "--timeout" if "timeout" in limits else "--max-memory"
    with pytest.raises(llmbox.UsageError, match=flag):
        llmbox.run("1", **limits)
