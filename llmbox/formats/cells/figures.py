"""Numbers as people write them."""

import re
from functools import lru_cache
from typing import NamedTuple

SPACES = " \xa0\u202f\u2009"
GROUPING = f"{SPACES}'\u2019"  # besides the mark that is not the decimal one
NEGATIVE = f"^[^0-9]*[-\u2212\u2013(]|-[{SPACES}]*$"  # a pattern, also for SQL and JavaScript

_CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|[RACS])?\$|[€£¥₹₩₽₺₪₫฿￥]|zł|Kč|kr\.?|Fr\.|Rs\.?|Ft|lei|円|元"
    r"|\u0440\u0443\u0431\.?"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|SGD|HKD|KRW|TRY|AED"
)
_UNIT = (
    r"[%‰°]|°[CF]|[mµμnk]?[gm]|[mµμnu]?s|[cd]m|k?m[²³23]|[mh]?l|L|mL|h|t|Kg|KG|[kMG]?(?:Wh?|Hz|Pa|bps)"
    r"|km/h|m/s|[kKMGTP]i?B(?:/s)?|(?i:lbs?|oz|mi|ft|mph|rpm|kcal|bar|psi|px|pcs|pts|stk\.?|eur|usd"
    r"|bytes?|secs?|seconds?|mins?|minutes?|hrs?|hours?|days?|weeks?|months?|years?|units?|items?"
    r"|cr|dr)"
)
_FIGURE = (
    rf"(?P<start>[-+\u2212\u2013(]?[{SPACES}]*(?P<before>{_CURRENCY})?[{SPACES}]*[-+\u2212(]?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{GROUPING}]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{{1,3}})?"
    rf"\)?[{SPACES}]*(?P<after>{_CURRENCY}|{_UNIT})?(?P<end>[-)]?)"
)
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_SIGNS |= {"kr.": "kr", "Fr.": "CHF", "Rs.": "₹", "Rs": "₹", "￥": "¥", "PLN": "zł", "CZK": "Kč"}
_LONGEST = 60


class Size(NamedTuple):
    whole: int  # digits before the decimal mark
    scale: int  # and after it


class Figure(NamedTuple):
    sizes: dict[str, Size]  # by each decimal mark under which it is a number
    unit: str  # or currency
    is_money: bool
    has_exponent: bool
    is_dressed: bool  # with anything but a sign, digits and one mark
    is_code: bool  # as 007 and +4915112345678 are

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.sizes.values())) > 1


class Stored(str):
    """A cell that the file holds as a number, so that its point is a decimal one."""

    currency = ""  # that it is shown with


def currency_in(text: str) -> str:
    found = re.search(_CURRENCY, text)
    return _SIGNS.get(found[0], found[0]) if found else ""


def is_unit(text: str) -> bool:
    return bool(re.fullmatch(f"(?:in )?(?:{_CURRENCY}|{_UNIT})", text))


@lru_cache(maxsize=4096)
def figure(cell: str) -> Figure | None:
    found = re.fullmatch(_FIGURE, cell) if len(cell) <= _LONGEST else None
    if not found or (found["before"] and found["after"]) or cell.count("(") != cell.count(")"):
        return None
    digits, start, unit = found["digits"], found["start"], found["before"] or found["after"] or ""
    sizes = {mark: size for mark in ".," if (size := _size(digits, mark))}
    is_hexadecimal = found["exponent"] and digits.isdigit() and len(digits) > 1  # such as 12E45
    if not sizes or is_hexadecimal:
        return None
    is_phone = start == "+" and len(re.sub(f"[{SPACES}]", "", digits)) > 6 and len(sizes) == 2
    return Figure(
        sizes,
        unit,
        bool(re.fullmatch(_CURRENCY, unit)),
        bool(found["exponent"]),
        not re.fullmatch(r"[-+]?[0-9]*[.,]?[0-9]*(?:[eE][-+]?[0-9]+)?", cell),
        not unit and (is_phone or bool(re.match("0[0-9]", digits))),
    )


def value(cell: str, decimal: str) -> float | None:
    if not (found := figure(cell)) or decimal not in found.sizes:
        return None
    bare = re.sub(rf"[^-+0-9eE{decimal}]", "", cell.replace(found.unit, "")).strip("-+")
    return float(bare.replace(",", ".")) * (-1 if re.search(NEGATIVE, cell) else 1)


def _size(digits: str, decimal: str) -> Size | None:
    whole, _, fraction = digits.partition(decimal)
    grouped = r"[1-9][0-9]{0,2}(\D)[0-9]{3}(?:\1[0-9]{3})*|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    if not (re.fullmatch("[0-9]*", fraction) and re.fullmatch(f"[0-9]*|{grouped}", whole)):
        return None
    return Size(sum(map(str.isdigit, whole)), len(fraction))
