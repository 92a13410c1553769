"""A script's own rows, where a table goes."""

import pytest
from driving import failure, tree, value

HERE = {"mounts": ["."]}


def test_an_array_or_an_iterator_joins_with_a_file():
    tree({"orders.csv": "id,amount\n1,5\n1,7\n2,1\n"})
    query = "select name, sum(amount) n, '$users' t from $users join 'orders.csv' using (id) where amount > $least group by 1"
    for users in (
        "[{id: 1, name: 'ann'}]",
        "[{id: 1, name: 'ann'}].values()",
        "new Set([{id: 1, name: 'ann'}])",
    ):
        found = value(f"fs.sql(`{query}`, {{users: {users}, least: 2}})", **HERE)
        assert found == [{"name": "ann", "n": 12, "t": "$users"}]


def test_elsewhere_an_array_of_objects_is_still_a_value():
    assert value("fs.sql('select len($rows) n', {rows: [{a: 1}, {a: 2}]})", **HERE) == [{"n": 2}]


@pytest.mark.slow
def test_rows_that_would_not_fit_in_the_script_stream():
    rows = "(function* () { for (let n = 0; n < 2e6; n++) yield {n, k: `k${n % 7}`} })()"
    script = (
        f"fs.sql('select count(*) c, sum(n) s, count(distinct k) k from $rows', {{rows: {rows}}})"
    )
    assert value(script, max_memory=256, **HERE) == [
        {"c": 2_000_000, "s": 1_999_999_000_000, "k": 7}
    ]


def test_what_is_no_row_is_named():
    assert "each row must be an object" in failure("fs.sql('from $x', {x: [1].values()})", **HERE)


def test_an_iterator_that_was_used_up_is_not_an_empty_table():
    script = "const r = [{v: 5}].values(); for (const _ of [1, 2]) fs.sql('from $r', {r})"
    assert "an earlier query used up" in failure(script, mounts=["."])
