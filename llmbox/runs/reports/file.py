"""Where a report goes. Its name decides its form."""

import os
from pathlib import Path

from llmbox.errors import UsageError
from llmbox.history.record import Record
from llmbox.redaction.redactor import Redactor
from llmbox.runs import saving
from llmbox.runs.recording import redacted
from llmbox.runs.reports import contents

_MARK = "<!-- A report by llmbox. -->\n"
_PAGE_MARK = f"<!DOCTYPE html>\n{_MARK}"
_MARKS = (_MARK, _PAGE_MARK)


class ReportFile:
    """Make it before the run, so that a bad name costs nothing."""

    def __init__(
        self, file: str | os.PathLike[str], save: str | os.PathLike[str] | None = None
    ) -> None:
        ending = Path(file).suffix.lower()
        if ending not in (".html", ".htm", ".md"):
            raise UsageError(f"A report's name must end in .html or .md, not {str(file)!r}.")
        self._is_page = ending != ".md"
        self.path = saving.check_destination(file, _MARKS)
        if save and Path(save).expanduser().resolve() == self.path:
            raise UsageError("--save and --report cannot be the same file.")

    def write(self, run: Record, redactor: Redactor) -> None:
        blocks = contents.blocks(redacted(run, redactor))
        if self._is_page:
            from llmbox.runs.reports import page

            text = _PAGE_MARK + page.render(blocks, f"llmbox report {run.id}")
        else:
            from llmbox.runs.reports import markdown

            text = _MARK + markdown.render(blocks)
        saving.write(text, self.path, _MARKS)
