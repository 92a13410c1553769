"""What the values in a chart's rows mean."""

import json
import re
from datetime import UTC, datetime

from llmbox.errors import CallError
from llmbox.redaction.masking import Mask
from llmbox.system.inert import inert

MAX_LABEL = 200
_LARGEST = 1e100  # so that no sum or difference overflows
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", re.ASCII)  # not 007, nor 1.10
_TIME = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d.*)?)?", re.ASCII)
_NOT_FOR_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def problem(reason: str) -> CallError:
    return CallError("ERR_INVALID_ARG_VALUE", f"chart: {reason}")


def text(cell: object, where: str) -> str:
    if isinstance(cell, dict):
        raise problem(f"{where} is {cell.get('is')}.")
    spelled = cell if isinstance(cell, str) else json.dumps(cell)
    if len(spelled) > MAX_LABEL:
        raise problem(f"{where} has {len(spelled):,} characters. Cut it to {MAX_LABEL} or fewer.")
    return spelled


def label(spelled: str, mask: Mask) -> str:
    return _NOT_FOR_XML.sub("\ufffd", " ".join(inert(mask(spelled)).split())) or '""'


def amount(cell: object, where: str, mask: Mask) -> float:
    """Text will do, because the cells of a CSV file are text."""
    spelled = mask(text(cell, where)).strip()
    if not _NUMBER.fullmatch(spelled):
        raise problem(f'{where} is "{spelled}", which is not a number.')
    if abs(number := float(spelled)) > _LARGEST:
        raise problem(f"{where} is beyond {_LARGEST:g}, which is too large to draw.")
    return number


def as_number(spelled: str) -> float | None:
    is_tiny = "e-" in spelled and _NUMBER.fullmatch(spelled) and abs(float(spelled)) < 1
    return float(spelled) if is_tiny or _PLAIN_NUMBER.fullmatch(spelled) else None


def as_time(spelled: str) -> float | None:
    """With no offset it is in UTC, as scripts are."""
    if not _TIME.fullmatch(spelled):
        return None
    try:
        moment = datetime.fromisoformat(f"{spelled}-01" if len(spelled) == 7 else spelled)
    except ValueError:
        return None
    is_usual = 1000 < moment.year < 9000  # an axis may reach a little past its data
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if is_usual else None
