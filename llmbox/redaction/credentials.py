"""Finds credentials: by their issuer's format, or by where they stand."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress

from llmbox.redaction import keys, nested, private_keys
from llmbox.redaction.spans import Span, before, length_of, places, series, unescaped

# How each issuer documents that its tokens begin, and the pattern of the rest.
_TOKENS = {
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ npm_ hf_ gsk_ dop_v1_": r"[A-Za-z0-9]{20}\w*",
    "shpat_ shpss_ glsa_ lin_api_ ntn_": r"[A-Za-z0-9]{20}\w*",
    "glpat- glrt- gldt- GOCSPX- pypi-AgE dckr_pat_": r"[\w-]{16,}",
    "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-": r"[\w-]{16,}",
    "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": r"[A-Za-z0-9]{10,}",
    "sk- xai-": r"(?=[\w-]{0,60}[A-Z\d])[\w-]{20,}",
    "AKIA ASIA": r"[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{30,}",
    "ya29. hvs. hvb.": r"[\w.-]{20,}",
    "SG.": r"[\w-]{16,40}\.[\w-]{16,}",
    "AGE-SECRET-KEY-1": r"[A-Z0-9]{40,}",
    "eyJ": r"[\w-]{8,2000}+\.[\w-]*+(?:\.[\w-]++){1,3}|[\w-]{8,2000}+\.eyJ[\w-]*",  # JWT
    "$2a$ $2b$ $2y$ $argon2": r"[\w$./+=,]{40,}",  # password hashes
}
# What stands before a credential, and a pattern whose group is the credential.
_LEAD_INS = {
    "://": r"""[^\s/:"'<>?#]{0,200}+:(?!\d{1,5}[/?"'\s,])"""
    r"""([^\s/"<>]{1,300}|[^\s@"<>]{1,100})@[\w\[]""",
    ":\\/\\/": r"""[^\s/:"'<>?#]{0,200}+:([^\s/"<>]{1,300})@[\w\[]""",
    "%3a%2f%2f": r"(?i)[\w.-]{0,100}+%3a([\w.~%-]{1,200}?)%40\w",
    "bearer": r"(?: |%20|\+)((?=[\w.~+/-]{0,40}[\d_.-]\w|[\w-]{20})[\w.~+/-]{6,}=*)",
    "hooks.slack.com/": r"(?:services|workflows|triggers)/([\w/-]{12,})",
    "/api/webhooks/": r"(\d{6,25}/[\w-]{12,})",
    "webhook.office.com/": r"([\w@/-]{20,})",
    "api.telegram.org/bot": r"(\d{5,15}:[\w-]{20,})",
    "identified by": r" '([^'\n]{1,200})'",
    "curl ": r"""[^\n]{0,200}?(?<![\w-])(?:-u|--user) ?["']?[^\s:"']{1,100}:([^\s"']+)""",
    "jdbc:oracle:": r"\w{1,10}:[\w$#]{1,100}/([^\s@]{1,100})@",
    "requirepass ": r"""["']?((?=\S{0,20}\d)[^\s"']+)""",
    "sshpass": r""" -p ?["']?([^\s"']+)""",
    "docker login": r"""[^\n&|;]{0,200}? -p ["']?([^\s"']+)""",
    "redis-cli": r"""[^\n&|;]{0,200}? -a ["']?([^\s"']+)""",
    "mysql": r"""(?:dump|admin)? (?:[^\n]{0,200}? )?-p["']?([^\s"']+)""",
}

_QUOTE = r"""(?:\\{0,15}["'`]|%22|&quot;)"""
_JOINER = (  # between a name and its value
    rf"(?i)(?:{_QUOTE}\]?|\])?"
    rf"(?P<joiner>[ \t]{{0,40}}(?:=>|:=|=(?!=)|:(?!:|//)|%3[ad]|\\u003d)[ \t]{{0,40}}"
    rf"|(?:[\s,]{{1,40}}{_QUOTE}?value{_QUOTE}?[:=] ?)"
    rf"""|(?: [\w:]{{1,40}}="[^"\n]{{0,200}}"){{0,3}}>(?=[^<\n]{{1,500}}</)"""
    rf"| is | |, ?(?={_QUOTE}))"
    rf"(?:\[\s{{0,40}}(?={_QUOTE})|(?<=:)\[(?=[\w-]{{1,500}}\])|b(?=['\"]))?(?P<quote>{_QUOTE})?"
)
_NEXT_FIELD = (
    r"""[&;,|](?:amp;)?[\w.\[\]-]{1,40}[=:]|;User Id="""
    r"""|[,}\]]\\*["']|%26\w{1,40}%3[dD]|\\u0026|</"""
)
_BARE_VALUE = rf"""(?:(?!{_NEXT_FIELD})(?:[^\s"'`\\…]|["'`](?=\w)|\\++(?![nrt"'`])))++"""
_SCHEME = r"(?i)\[?(?:(bearer|basic|token|api-?key|bot|negotiate|ntlm)|digest|oauth|aws4\S{,30}) +"
_COOKIE = r"""([\w.-]{1,100})=((?:[^\s;"'\\,\]]|\\(?![nrt"'\\]))*)(?:; ?)?"""
_COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite")
_CODE = r"[A-Za-z_$][\w$.]*[(\[{](?:[\"'`].*|.*[)\]}])?;?|[A-Za-z_]+(?:\.[A-Za-z_]+)+"
_LAST_ARGUMENT = r"""[^"'\n]{1,500}["']\)"""
_SPACED_SETTING = r"[^\s;=\"']{1,100}(?: [^\s;=\"']{1,100}){1,5}(?=;\w)"  # in a connection string
_LONG_VALUE = 200  # what is longer is never looked at twice


def find(text: str, lowered: str) -> Iterator[Span]:
    """`lowered` is the text in lower case, with every character in the same place."""
    yield from private_keys.find(text)
    yield from nested.inserted(text, lowered)
    yield from _tokens(text)
    yield from _after_lead_ins(text, lowered)
    yield from _basic_tokens(text, lowered)
    yield from _under_telling_names(text, lowered)


def _tokens(text: str) -> Iterator[Span]:
    for prefixes, rest in _TOKENS.items():
        done = 0
        for start, end in places(text, prefixes.split()):
            if start >= done and not before(text, start, 6)[-1:].isalnum():
                done = end + length_of(rest, text, end)
                if done > end:
                    yield Span(start, done)


def _after_lead_ins(text: str, lowered: str) -> Iterator[Span]:
    for lead_in, pattern in _LEAD_INS.items():
        done = 0
        for start, end in places(lowered, [lead_in]):
            if start >= done and (found := re.compile(pattern).match(text, end)):
                done = found.end()
                if keys.is_credential("sure", found[1]):
                    yield Span(*found.span(1))
    for start, _ in places(text, ["@tcp("]):  # Go's user:password@tcp(host)
        if found := re.search(r"""\w:([^\s:"'=]+)\Z""", text[max(0, start - 100) : start]):
            yield Span(start - len(found[1]), start)


def _basic_tokens(text: str, lowered: str) -> Iterator[Span]:
    """ "Basic" is a common word, so what follows must decode to user:password."""
    for _, end in places(lowered, ["basic "]):
        token = text[end : end + length_of(r"[A-Za-z0-9+/]{6,}={0,2}", text, end)]
        with suppress(ValueError):
            if ":" in (decoded := b64decode(token + "==").decode()) and decoded.isprintable():
                yield Span(end, end + len(token))


def _under_telling_names(text: str, lowered: str) -> Iterator[Span]:
    done = 0
    for start, end in places(lowered, keys.LANDMARKS):
        if start < done:
            continue
        done = end = end + length_of(r"[\w-]*+", text, end)
        if not (joint := re.compile(_JOINER).match(text, end)):
            continue
        start -= length_of(r"(?i)(?:(?![0-9a-f][23]%|[nrt]\\)[\w-])*+", _backwards(text, start), 0)
        name, lead = text[start:end], before(text, start, 40)
        if name.lower() == "key" and lead.lower().endswith(("api ", "access ", "secret ")):
            name = "api key"
        if len(name) < 100 and (how := _telling_here(name, lead, joint)):
            last, spans = _value(text, joint, how, _starts_line(lead, start))
            if name.upper() == name and name.endswith("PWD") and text.startswith("/", joint.end()):
                continue  # the shell's working folder
            yield from spans
            done = last if spans or last - done > _LONG_VALUE else done


def _telling_here(name: str, lead: str, joint: re.Match[str]) -> keys.Telling | None:
    how, joiner = keys.telling(name), joint["joiner"]
    if how == "query":
        return how if joiner == "=" and lead.endswith(("?", "&", "&amp;")) else None
    if lead.endswith("/") and joiner.startswith(":") and not joint["quote"]:
        return None  # a path, as in "/etc/passwd: denied"
    if joiner.strip() == ",":  # a pair, as in setHeader("Authorization", "…")
        is_header = how in ("authorization", "cookie") and lead[-2:-1] in "(["
        is_pair = lead[-2:-1] == "(" and re.compile(_LAST_ARGUMENT).match(joint.string, joint.end())
        return how if is_header else "maybe" if how and is_pair else None
    if name == "--secret" and re.compile(r"\w+@").match(joint.string, joint.end()):
        return None  # llmbox's own flag, which takes a variable's name
    if joiner == " " and (name.startswith("--") or (joint["quote"] and name == "PASSWORD")):
        return how
    if joiner in (" ", " is "):  # a sentence, as in "the password is hunter2"
        is_plain = name.lower() in ("password", "api key", "token", "secret")
        return "maybe" if is_plain and joint.start() == joint.start("joiner") else None
    return how


def _starts_line(lead: str, at: int) -> bool:
    """As a setting in a configuration file does."""
    _, newline, line = lead.rpartition("\n")
    return bool(newline or at <= 40) and bool(re.fullmatch(r"[ \t+-]*(export )?[\w.]*", line))


def _value(
    text: str, joint: re.Match[str], how: keys.Telling, starts_line: bool
) -> tuple[int, list[Span]]:
    """How far it was read, and the credentials in it."""
    start, quote = joint.end(), joint["quote"]
    if not quote and ":" in joint["joiner"] and (values := nested.below(text, start, how)):
        return values[-1].end(), _credentials_among(values, how)
    if how == "cookie" and (
        cookies := [*series(_COOKIE, text, start + text.startswith("[", start))]
    ):
        kept = (x for x in cookies if x[1].lower() not in _COOKIE_ATTRIBUTES)
        return cookies[-1].end(), [Span(*x.span(2)) for x in kept if keys.is_credential(how, x[2])]
    scheme = re.compile(_SCHEME).match(text, start) if how == "authorization" else None
    start = scheme.end() if scheme else start
    if quote:
        end = start + length_of(_until(quote), text, start)
        value = text[start:end]
        for _ in range(quote.count("\\").bit_length() + 1):
            value = unescaped(value)
        is_value = not re.match(r"[,;)\]}]?(\s|\Z)", value)  # or the quote closed another string
        spans = [Span(start, end, value=value)] * (is_value and keys.is_credential(how, value))
        is_array = "[" in joint.string[joint.end("joiner") : start]
        others = nested.rest_of_array(text, end) if is_array else []
        return others[-1].end() if others else end, spans + _credentials_among(others, how)
    if scheme and not scheme[1]:  # its credential is a list of fields
        end = start + length_of(r"[^\n]*+", text, start)
        return end, [Span(start, end)] * (end > start)
    is_setting = joint["joiner"] == "=" and ";" in text[max(0, start - 20) : start]
    last = start + (
        (is_setting and length_of(_SPACED_SETTING, text, start))
        or length_of(_BARE_VALUE, text, start)
    )
    value = _bare_value(text, start, last, joint["joiner"], starts_line and not scheme)
    return last, [Span(start, start + len(value))] * keys.is_credential(how, value)


def _credentials_among(values: list[re.Match[str]], how: keys.Telling) -> list[Span]:
    return [Span(*each.span(1)) for each in values if keys.is_credential(how, each[1])]


def _bare_value(text: str, start: int, end: int, joiner: str, starts_line: bool) -> str:
    """Nothing, if it is code, a nested object or the next word of a sentence."""
    value, rest = text[start:end], text[end : end + _LONG_VALUE].partition("\n")[0]
    is_spaced = joiner.endswith(" ")
    if not value or re.match(_NEXT_FIELD, rest):
        return value
    if (
        starts_line
        and is_spaced
        and joiner.strip() in (":", "=")
        and not re.search(r"\w[=:]|[,;{(]\s*$", value + rest)
    ):
        whole = value + re.sub(r"\s+#.*", "", rest).rstrip()
        return "" if is_spaced and re.fullmatch(_CODE, whole[:_LONG_VALUE]) else whole
    if len(value) > _LONG_VALUE:
        return value
    if value.startswith(("{", "(")) or value.endswith(":"):
        return ""
    if re.fullmatch(_CODE, value.rstrip(",;")) and (is_spaced or "{" in value):
        return ""
    is_sentence = re.fullmatch(r"[A-Z]?[a-z]+", value) and re.match(r" (\{|[a-z]+\b(?![=:]))", rest)
    return (
        ""
        if is_spaced and is_sentence
        else value.rstrip(",;)]}>." if joiner[-1:] != ">" or joiner == "=>" else "")
    )


def _until(quote: str) -> str:
    """The pattern of a quoted value. In JSON that is itself quoted, a quote has backslashes."""
    if not (depth := quote.count("\\")) and len(quote) > 1:
        return rf"(?:(?!{quote})[^\n])*+"
    mark = quote[-1]
    return rf"(?:[^\\\n{mark}]++|\\{{{2 * depth + 2}}}|(?!\\{{{depth}}}{mark})\\++.)*+"


def _backwards(text: str, at: int) -> str:
    return text[max(0, at - 60) : at][::-1]
