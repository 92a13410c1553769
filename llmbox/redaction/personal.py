"""Finds personal data that has a strict form: addresses, and card and account numbers."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from llmbox.redaction.spans import Kind, Span, before, places

_DOMAIN = r"(?:[^\W_][\w-]{0,62}+\.){1,8}[^\W\d_]{2,24}(?![^\W_])"
_LOCAL_PART_BACKWARDS = r"(?:[\w.+-]|(?<=\w)'(?=[^\W\d]))*+"
_ENCODED_LOCAL_PART = r"(?i)(?:[\w.+-]|%(?:25)?(?:2[b7de]|5f))++\Z"
_LEADING_ESCAPE = r"\\(?:u00..|[nrt])|%(?:25)?[0-7][0-9A-Fa-f]"
_FILE_ENDINGS = (
    r"(?:\.(?:png|jpe?g|gif|svg|webp|js|css|json|csv|txt|log|gz|pdf|xml|html|tgz|eml"
    r"|service|slice|socket|timer|scope|mount|target|device))+\Z"
)
_MACHINE = r"(?i).*\.(?:internal|local|localdomain|localhost|lan|svc|home|arpa)"
_SYSTEM_ACCOUNT = (
    r"git@.*|.*@(?:openssh\.com|libssh\.org)"
    r"|(?:root|ubuntu|ec2-user|deploy|postgres|www-data)@.*\..*\..*"
)

_CARD = r"[2-6]\d{3}(?:\d{9,15}|([ +-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))"
_CARD += r"(?![^\W_]|-\d|\.(?!0\b)\d)"  # a spreadsheet may have added .0
_ISSUED = (  # the starts and lengths that the large networks use
    r"(?:4\d|5[1-5]|2[2-7]|35|6[023457])\d{14}|3[47]\d{13}|3[068]\d{12}"
)
_CARD_WORD = r"(?i)(?:card|\bpan|\bcc|visa)(?:s|[ _]?(?:number|num|no))?[\W_]{0,6}\Z"
_NOT_A_CARD = (
    r"(?i)(?:[\w-]|\d\.|(?:(?<![a-z])(?:id|ts|ns)|(?-i:Id|ID)|(?:trace|span|request)(?:id)?"
    r"|time|stamp|bytes|size|offset|seq|hash|nonce)"
    r"""[\\"']{0,3} ?[=: ] ?[\\"']{0,3})\Z"""
)
_GROUPS = "|".join(rf"(?:{x}[A-Z0-9]{{4}}){{2,7}}(?:{x}[A-Z0-9]{{1,3}})?" for x in " -")
_IBAN = rf"[A-Z]{{2}}\d\d(?:[A-Z0-9]{{11,30}}|{_GROUPS})(?![^\W_])"
_IBAN_WORDS = ("iban", "Iban", "IBAN")
_NAMED_IBAN = rf"(?i)\W{{1,6}}({_IBAN})"  # with no name, one in lower case could be any id
_IP = (
    r"(?<![\d.])(?<!\b[vV])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)"
    r"|(?<![\w:])(?:[0-9A-Fa-f]{0,4}:){2,7}[0-9A-Fa-f]{1,4}(?![\w:]|\.\d)"
)
_PHONE = (
    r"(?<![\w+])(?:\+|%2[Bb])[1-9](?:[ .-]?\(?\d\)?){7,14}(?![\w:])"
    r"|(?<![\w.-])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}(?![\w-]|\.\d)"
    r"|(?<![\w.:,-])0[1-9]\d{1,3}[ /]\d{3,4} ?\d{3,4}(?![\w:-])"
    r"|(?<![\w.:,-])0[1-9](?:[ .]\d\d){4}(?![\w:-])"
    r"""|(?i:phone|mobile|\btel|\bfax|msisdn)\w{0,8}[\\"']{0,3} ?[=:] ?[\\"']{0,3}"""
    r"(?P<number>\(?\d(?:[ .()-]{0,2}\d){6,14})"
)


def emails(text: str) -> Iterator[Span]:
    """Not user@host, a login to a machine, or a name such as getty@tty1.service."""
    for at, after in places(text, ("@", "%40", "%2540", "\\u0040", "&#64;")):
        found = re.compile(_DOMAIN).match(text, after)
        if not found or "." not in (domain := re.sub(_FILE_ENDINGS, "", found[0])):
            continue
        start = at - len(local := _local_part(text[max(0, at - 100) : at], text[at] == "%"))
        lead = text[max(0, start - 100) : start]
        is_login = text[at] == "@" and re.search(r"--secret \Z|://(?:[^\s/,\"']*:[^\s/]*)?\Z", lead)
        is_machine = re.fullmatch(_MACHINE, domain) and not ("." in local or "mail" in lead[-12:])
        is_message_id = re.search(r"(?i)(?:message-?id|msgid|in-reply-to)\W{1,5}\Z", lead)
        if local and not (
            is_message_id
            or is_login
            or is_machine
            or re.fullmatch(_SYSTEM_ACCOUNT, f"{local}@{domain}")
        ):
            yield Span(start, after + len(domain), "email")


def _local_part(lead: str, is_encoded: bool) -> str:
    if is_encoded:
        found = re.search(_ENCODED_LOCAL_PART, lead)
    else:
        found = re.match(_LOCAL_PART_BACKWARDS, lead[::-1])
    start = len(lead) - len(found[0] if found else "")
    if start and (escape := re.compile(_LEADING_ESCAPE).match(lead, start - 1)):
        start = escape.end()
    return lead[start:].lstrip(".+-")


def cards(text: str) -> Iterator[Span]:
    """One number in ten passes the checksum, so it must also look like a card's, and not an id."""
    for found in re.finditer(_CARD, text):
        digits, lead = re.sub(r"\D", "", found[0]), before(text, found.start(), 24)
        is_named = re.search(_CARD_WORD, lead)
        if is_named or (re.fullmatch(_ISSUED, digits) and not re.search(_NOT_A_CARD, lead)):
            from stdnum import luhn

            if luhn.is_valid(digits):
                yield Span(*found.span(), "card")


def ibans(text: str) -> Iterator[Span]:
    named = (re.compile(_NAMED_IBAN).match(text, end) for _, end in places(text, _IBAN_WORDS))
    spans = [x.span() for x in re.finditer(_IBAN, text)] + [x.span(1) for x in named if x]
    for start, end in spans:
        if before(text, start, 6)[-1:].isalnum():
            continue
        from stdnum import iban

        # The last group may be the next word, as in "… 0130 00 EUR".
        tries = (text[start:end].rsplit(" ", dropped)[0] for dropped in range(3))
        if number := next((x for x in tries if iban.is_valid(x, check_country=False)), None):
            yield Span(start, start + len(number), "iban")


def ips(text: str) -> Iterator[Span]:
    from ipaddress import ip_address

    for found in re.finditer(_IP, text):
        with suppress(ValueError):
            address = ip_address(found[0])
            if not (address.is_loopback or address.is_unspecified):
                yield Span(*found.span(), "ip")


def phones(text: str) -> Iterator[Span]:
    for found in re.finditer(_PHONE, text):
        yield Span(*found.span("number" if found["number"] else 0), "phone")


Rule = Callable[[str], Iterator[Span]]
BY_DEFAULT: dict[Kind, Rule] = {"email": emails, "card": cards, "iban": ibans}
ON_REQUEST: dict[Kind, Rule] = {"ip": ips, "phone": phones}
