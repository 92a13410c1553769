"""Turns a script into a function that V8 can run. No edit adds or removes a line.

The function is async, which gives top-level `await` and `return`. Inside it:

- the last expression is returned;
- `import` becomes a call of `__import`, and `export` is dropped;
- a placeholder becomes its real value, escaped so that it can only be data;
- each promise that only syntax can make is handed to `__track` (runtime/rejections.js says why).
"""

import json
import re
from collections.abc import Iterator, Mapping

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

_parser = Parser(Language(tree_sitter_javascript.language()))
_FUNCTIONS = ("function_declaration", "function_expression", "method_definition")
_FILLER = ("comment", "empty_statement", "hash_bang_line")


class _Edits:
    """Changes to a text, made outermost first."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self._edits: list[tuple[int, int, int, str]] = []  # start, rank among equals, end, text

    def replace(self, node: Node, text: str) -> None:
        line_ends = "\n" * _text(node).count("\n")
        self.splice(node.start_byte, node.end_byte, text + line_ends)

    def splice(self, start: int, end: int, text: str) -> None:
        self._edits.append((start, len(self._edits), end, text))

    def before(self, node: Node, text: str) -> None:
        self._edits.append((node.start_byte, len(self._edits), node.start_byte, text))

    def after(self, node: Node, text: str) -> None:
        self._edits.append((node.end_byte, -1 - len(self._edits), node.end_byte, text))

    def apply(self) -> str:
        parts, position = [], 0
        for start, _, end, text in sorted(self._edits):
            parts += [self._source[position:start], text.encode()]
            position = end
        return b"".join([*parts, self._source[position:]]).decode()


def as_function(script: bytes, values: Mapping[str, str]) -> str:
    script = _restored(script, values) if values else script
    program = _parser.parse(script).root_node
    edits = _Edits(script)
    _return_last_value(program, edits)
    hoisted, leading = "", True
    for statement in program.children:
        leading = leading and statement.type in ("import_statement", *_FILLER)
        if statement.type == "hash_bang_line":
            edits.replace(statement, "")
        elif statement.has_error:
            continue  # left as it is, for V8 to explain
        elif statement.type == "import_statement":
            # Imports at the top stay there, so that a failure names the right line.
            edits.replace(statement, _bindings(statement) if leading else ";")
            hoisted += "" if leading else _bindings(statement)
        else:
            _edit_within(statement, edits)
    return f"(async (__track, __import) => {{{hoisted}{edits.apply()}\n}})\n//# sourceURL=script.js"


def _restored(script: bytes, values: Mapping[str, str]) -> bytes:
    """A key of `values` that starts with a quote gives the spelling between such quotes."""
    program, edits = _parser.parse(script).root_node, _Edits(script)
    names = sorted((each for each in values if each[0].isalpha()), key=len, reverse=True)
    for found in re.finditer("|".join(names).encode(), script):
        node = program.descendant_for_byte_range(*found.span())
        assert node and node.parent
        name, parent = found[0].decode(), node.parent
        literal = f'"{_inert(values[name])}"'
        if node.type == "regex_pattern":
            edits.splice(*found.span(), literal[1:-1])
        elif node.type == "string_fragment":
            lead = script[max(parent.start_byte + 1, found.start() - 1) : found.start()]
            value = _inert(_spelling(name, lead.decode("latin-1"), values))
            is_template = parent.type == "template_string"  # whose escapes String.raw would keep
            edits.splice(*found.span(), f'${{"{value}"}}' if is_template else value)
        elif node.text != found[0]:  # a comment, or part of a longer name
            continue
        elif node.type == "property_identifier":
            dot = node.prev_sibling
            edits.splice(
                dot.start_byte if dot and dot.type == "." else found.start(),
                found.end(),
                f"[{literal}]",
            )
        elif node.type == "identifier" and not re.search(rb"(const|let|var) " + found[0], script):
            edits.splice(*found.span(), literal)
    return edits.apply().encode()


def _spelling(name: str, lead: str, values: Mapping[str, str]) -> str:
    """After a quote within a string, it is part of a document such as JSON, and needs escapes."""
    if lead not in ('"', "'"):
        return values[name]
    in_json = json.dumps(values[name], ensure_ascii=False)[1:-1]
    return values.get(lead + name, in_json if lead == '"' else values[name])


def _inert(value: str) -> str:
    """Only letters, digits and escapes, which mean the same in a string and in a pattern."""
    units = memoryview(value.encode("utf-16", "surrogatepass")[2:]).cast("H")
    return "".join(chr(x) if x < 128 and chr(x).isalnum() else f"\\u{x:04x}" for x in units)


def _return_last_value(program: Node, edits: _Edits) -> None:
    pending = [program]
    while pending:
        node = pending.pop()
        parts = [part for part in node.named_children if part.type not in _FILLER]
        if node.type == "expression_statement" and not node.has_error:
            edits.before(parts[0], "return (")
            edits.after(parts[0], ")")
        elif node.type in ("program", "statement_block", "else_clause", "catch_clause"):
            pending += parts[-1:]
        elif node.type in ("if_statement", "try_statement"):
            pending += parts


def _bindings(statement: Node) -> str:
    source = statement.child_by_field_name("source")
    module = f"__import({_text(source)})"
    code = f"{module};"
    for node in _walk(statement):
        if node.type == "import_specifier":
            name = _text(node.child_by_field_name("name"))
            code += f"const {{{name}: {_text(node.named_children[-1])}}} = {module};"
        elif node.type == "namespace_import":
            code += f"const {_text(node.named_children[-1])} = {module};"
        elif node.type == "import_clause" and node.children[0].type == "identifier":
            code += f"const {_text(node.children[0])} = {module}.default;"
    return code


def _edit_within(statement: Node, edits: _Edits) -> None:
    for node in _walk(statement):
        if node.type == "export_statement":
            _drop_export(node, edits)
        elif node.type == "call_expression" and node.children[0].type == "import":
            edits.replace(node.children[0], "__import.later")
        elif node.type == "new_expression" and _text(node.named_children[0]) == "Promise":
            edits.before(node, "__track(")
            edits.after(node, ")")
        elif node.type == "arrow_function" and node.children[0].type == "async":
            edits.before(node, "(...__args) => __track((")
            edits.after(node, ")(...__args))")
        elif node.type in _FUNCTIONS:
            _track_function(node, edits)


def _drop_export(statement: Node, edits: _Edits) -> None:
    if statement.child_by_field_name("declaration") or statement.child_by_field_name("value"):
        for word in statement.children:
            if word.type in ("export", "default"):
                edits.replace(word, "")
    else:
        edits.replace(statement, ";")


def _track_function(function: Node, edits: _Edits) -> None:
    """`async f(a) {…}` becomes `f(...args) { return __track((async (a) => {…})(...args)) }`."""
    parts = {part.type: part for part in function.children}
    if "async" in parts and "*" not in parts:
        edits.replace(parts["async"], "")
        edits.before(parts["formal_parameters"], "(...__args) { return __track((async ")
        edits.after(parts["formal_parameters"], " =>")
        edits.after(parts["statement_block"], ")(...__args)) }")


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""
