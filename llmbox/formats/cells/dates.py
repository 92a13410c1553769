"""Dates and times as people write them, as formats for DuckDB's strptime."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Order = Literal["dmy", "mdy", "ymd"]  # the last only for a year of two digits

# The first months' names are English. Those of other languages are put into English to be read.
_MONTHS = """january jan januar jän janvier janv enero ene gennaio gen januari janeiro
    february feb februar février févr febrero febbraio februari fevereiro fev
    march mar märz mär mrz mars marzo maart mrt março
    april apr avril avr abril abr aprile
    may mai mayo maggio mag mei maio
    june jun juni juin junio giugno giu junho
    july jul juli juillet juil julio luglio lug julho
    august aug août agosto ago augustus
    september sep sept septembre septiembre settembre set setembro
    october oct oktober okt octobre octubre ottobre ott outubro out
    november nov novembre noviembre novembro
    december dec dezember dez décembre déc diciembre dic dicembre dezembro"""
MONTHS = {name: n for n, line in enumerate(_MONTHS.split("\n"), 1) for name in line.split()}
# Patterns and their replacements, also for SQL, which leave fewer spellings to know.
REWRITES = (
    (r"^(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)", ""),
    (r"([0-9])(?:st|nd|rd|th)\b", r"\1"),
    (r"^(\w+) +(\d+) (\d+:[\d:.]+(?: [A-Z]+)?) (\d{4})", r"\1 \2 \4 \3"),  # as `date` prints it
)

# Those that stand for one offset, in hours. CST is also China's, and IST and BST have several.
ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9}
ZONES |= {"AKDT": -8, "HST": -10, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2}
ZONES |= {"EET": 2, "EEST": 3, "MSK": 3, "SAST": 2, "SGT": 8, "HKT": 8, "AWST": 8, "JST": 9}
ZONES |= {"KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3, "UTC": 0, "GMT": 0}
FROM_GMT = "GMT+"  # as the name of a zone that is written as GMT+1 or UTC-05:00

_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?(?:Z|[-+]\d\d(?::?\d\d)?)?)?)?"
_CLOCK = (
    r"(?P<hour>\d\d?):\d\d(?P<seconds>:\d\d)?(?P<fraction>[.,]\d{1,9})?(?P<half> ?[AaPp][Mm])?"
    r"(?P<zone>(?P<space> ?)(?:Z|[-+]\d\d(?::?\d\d)?"
    rf"|(?P<gmt>GMT|UTC)[-+]\d\d?(?::?\d\d)?|(?P<name>{'|'.join(ZONES)})))?"
)
_NAME = r"[^\W\d_]{3,10}"
_SOME_DAY = rf"\d\d?[-./ ]+(?:\d\d?|{_NAME})[-./, ]+\d{{4}}|{_NAME}\.? +\d\d?,? \d{{4}}"
_DAYS = {  # "%1" and "%2" are the day and the month, in an order that the cell does not show
    r"\d{4}([-/.])\d\d?\1\d\d?": r"%Y\1%m\1%d",
    r"\d\d?([-/.])\d\d?\1\d{4}": r"%1\1%2\1%Y",
    r"\d\d?\. \d\d?\. \d{4}": "%d. %m. %Y",
    r"\d{4}\. \d\d?\. \d\d?(\.?)": r"%Y. %m. %d\1",
    r"\d\d?([-/])\d\d?\1\d\d(?!\d)": r"%1\1%2\1%y",
    r"\d\d\.\d\d\.\d\d(?!\d)": "%d.%m.%y",
    rf"\d\d?(\.? |[-/]| de ){_NAME}(\.?,? |[-/]| de )\d{{4}}": r"%d\1%m\2%Y",
    rf"\d\d?([-/ ]){_NAME}\1\d\d(?![\d:])": r"%d\1%m\1%y",
    rf"{_NAME}(\.? |-)\d\d?(,? |-)\d{{4}}": r"%m\1%d\2%Y",
    rf"\d{{4}}([-/ ]){_NAME}\1\d\d?": r"%Y\1%m\1%d",
    r"\d{4}年\d\d?月\d\d?日": "%Y年%m月%d日",
    r"\d\d/\d{4}$": "%m/%Y",
    rf"{_NAME}(\.? |-)\d{{4}}$": r"%m\1%Y",
}


class Spelling(NamedTuple):
    format: str
    type: str  # in SQL
    month: str = ""  # its name, if it has one
    is_iso: bool = False
    zone: str = ""  # its name, if it has one

    @property
    def needs_order(self) -> bool:
        return "%1" in self.format

    @property
    def is_month(self) -> bool:
        return self.type == "date" and not re.search("%[d1]", self.format)

    @property
    def may_start_with_year(self) -> bool:
        return bool(re.match(r"%1[-/]%2[-/]%y", self.format))

    def in_order(self, order: Order) -> str:
        if order == "ymd":
            return self.format.replace("%y", "%d").replace("%1", "%y").replace("%2", "%m")
        first, second = ("%d", "%m") if order == "dmy" else ("%m", "%d")
        return self.format.replace("%1", first).replace("%2", second)


@lru_cache(maxsize=4096)
def spelling(cell: str) -> Spelling | None:
    if len(cell) > 60 or not re.search(r"\d\d", cell):
        return None
    text = _plain(cell)
    if clock := re.fullmatch(_CLOCK, text):
        return None if clock["zone"] else Spelling(_clock_format(clock), "time")
    if re.fullmatch(r"\d{3,4}:\d\d(?::\d\d)?", text):  # hours, as in a timesheet
        return Spelling("%H:%M", "time")
    for pattern, template in _DAYS.items():
        if not (day := re.match(pattern, text)):
            continue
        month = name[0].lower() if (name := re.search(_NAME, day[0])) else ""
        clock = re.fullmatch(rf"(?P<gap>[T:]|,? +(?:at |[-@] )?){_CLOCK}", text[day.end() :])
        if (month and month not in MONTHS) or (day.end() < len(text) and not clock):
            continue
        form = day.expand(template) + (clock["gap"] + _clock_format(clock) if clock else "")
        kind = "date" if not clock else "timestamptz" if clock["zone"] else "timestamp"
        zone = (FROM_GMT if clock["gmt"] else clock["name"] or "") if clock else ""
        return Spelling(form, kind, month, bool(re.fullmatch(_ISO, cell, re.ASCII)), zone)
    return None


def is_unknown_spelling(text: str) -> bool:
    """Whether a cell that has no `spelling` is a time all the same, and one that does not sort."""
    moment = rf"(?:{_NAME}[.,]* )?(?:{_SOME_DAY})\W+(?:\w+ )?\d\d?[:.h]\d\d[\d:.,]*(?: \S+){{0,2}}"
    return bool(re.fullmatch(moment, _plain(text)))


def _plain(cell: str) -> str:
    for pattern, replacement in REWRITES:
        cell = re.sub(pattern, replacement, cell)
    return cell


def _clock_format(clock: re.Match[str]) -> str:
    fraction, half, zone = (clock[each] or "" for each in ("fraction", "half", "zone"))
    return "".join(
        [
            "%I:%M" if half else "%H:%M",
            ":%S" if clock["seconds"] else "",
            fraction and fraction[0] + ("%n" if len(fraction) > 7 else "%f"),
            re.sub(r"\w+", "%p", half),
            zone if zone.strip() in ("", "Z") else f"{clock['space']}%z",
        ]
    )
