"""Groups the flags in --help, with the grants first."""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand

from llmbox.runs.grants import OPTIONS

_GROUPS = {
    "Model": "provider model base_url key_variable tools",
    "What the model is sent": "preview system image_files redact no_redact show_prompt",
    "Answer": "out schema report as_json quiet",
    "Approval": "dry_run confirm yes plan",
    "Limits": "timeout max_memory max_rounds max_output max_cost max_tokens",
    "Saved jobs": "save args state exit_status",
    "History": "history continue_last resume",
}
_GRANTS, _OTHERS = "Grants", "Options"
_FEW = 12  # flags, which need no groups


class GroupedHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        if len(self.params) <= _FEW:
            super().format_options(ctx, formatter)
        else:
            write_groups(self.get_params(ctx), ctx, formatter)


def write_groups(parameters: Iterable[Any], ctx: Any, formatter: Any) -> None:
    titles = dict.fromkeys([*OPTIONS, "profile"], _GRANTS)
    titles |= {name: title for title, names in _GROUPS.items() for name in names.split()}
    groups: dict[str, list[tuple[str, str]]] = {x: [] for x in (_GRANTS, *_GROUPS, _OTHERS)}
    for parameter in parameters:
        if record := parameter.get_help_record(ctx):
            groups[titles.get(parameter.name, _OTHERS)].append(record)
    for title, records in groups.items():
        if records:
            with formatter.section(title):
                formatter.write_dl(records, col_max=22)
