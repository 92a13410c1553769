import pytest
from driving import failure, tree, value

import llmbox

HERE = {"mounts": ["."]}
SALES = """<table id=sales><tr><th>Region<th>Amount
<tr><td>North<td>1,200.50<sup class=reference><a href="#n">[1]</a></sup>
<tr><td>South &amp;<br>East<td><span style="display:none">9</span>300
<tfoot><tr><td>Total<td>1,500.50</table>"""


def rows_of(page, options=""):
    tree({"page.html": page})
    return value(f"[...fs.rows('page.html', {{{options}}})]", **HERE)


def test_a_table_is_read_as_a_person_sees_it():
    page = f"<!DOCTYPE html><table role=presentation><tr><td>menu<td>{SALES}</table>"
    clean = [{"Region": "North", "Amount": 1200.5}, {"Region": "South & East", "Amount": 300}]
    assert rows_of(page) == clean
    assert value("""fs.sql("select sum(amount) s from 'page.html'")""", **HERE) == [{"s": 1500.5}]


def test_cells_that_span_and_headings_in_levels():
    page = """<table><tr><th colspan=3>Results
        <tr><th rowspan=2>Team<th colspan=2>Goals<tr><th>For<th>Against
        <tr><th rowspan=2>A<td>1<td>2<tr><td colspan=2>3</table>"""
    assert rows_of(page) == [
        {"Team": "A", "Goals For": "1", "Goals Against": "2"},
        {"Team": "A", "Goals For": "3", "Goals Against": ""},
    ]


def test_a_table_with_no_th_and_a_declared_encoding():
    page = '<meta charset="windows-1252"><table><tr><td>name<td>n<tr><td>Zoë<td>1</table>'
    assert rows_of(page.encode("cp1252")) == [{"name": "Zoë", "n": "1"}]


@pytest.mark.parametrize("choice", ["2", "'staff'", "'Our people'"])
def test_another_table_is_named_and_can_be_chosen(choice):
    page = f"{SALES}<h2>Our people</h2><table id=staff><tr><th>a<th>b<tr><td>x<td>y<tr><td>z<td>w"
    assert rows_of(page, f"table: {choice}")[0] == {"a": "x", "b": "y"}
    assert "2 'staff' (3 rows)" in llmbox.run("[...fs.rows('page.html')]; 1", **HERE).stderr
    assert "no table '9'" in failure("[...fs.rows('page.html', {table: 9})]", **HERE)


def test_data_gives_readable_text_and_links():
    page = """<html><head><title>A &lt;page&gt;</title><base href="https://a.test/x/"></head>
        <nav><a href="/">Home</a></nav><script>var no</script><h1>Big  <b>news</b></h1>
        <p>One
        line, <a href="b?c=1&amp;d">on</a>.<p hidden>no<pre>a\n  b</pre>
        <table><tr><td>1 <td> 2</table>"""
    tree({"page.html": page, "saved": page, "deep.html": "<div>" * 5000 + "x"})
    links = [("Home", "https://a.test/"), ("on", "https://a.test/x/b?c=1&d")]
    expected = {
        "title": "A <page>",
        "text": "Big news\nOne line, on.\na\n  b\n1\t2",
        "links": [{"text": text, "url": url} for text, url in links],
    }
    assert value("[fs.data('page.html'), fs.data('saved')]", **HERE) == [expected] * 2
    assert value("fs.data('deep.html').text", **HERE) == "x"


def test_numbers_are_neither_fused_nor_counted_twice():
    rows = "<tr><td rowspan=2>A<td rowspan=2>7<td rowspan=2>10<td>10<sup>3</sup><tr><td><del>50</del> 40"
    tree({"a.html": f"<table><tr><th>who<th>order id<th>shipping<th>price{rows}</table>"})
    found = value("fs.rows('a.html').map(Object.values).toArray()", mounts=["."])
    assert found == [["A", "7", "10", "10^3"], ["A", "7", "", "40"]]
