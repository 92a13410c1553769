"""Which names say that their value is a credential, and which values are plainly not one."""

import re
from functools import lru_cache
from typing import Literal

# Every telling name has one of these in it.
LANDMARKS = ["pass", "pw", "secret", "token", "key", "auth", "cookie", "cred", "sig", "sess"]
LANDMARKS += ["cvv", "cvc", "code"]

# "sure": any value is a credential. "maybe": only one that looks random. "query": the same, and
# only in a URL's query.
Telling = Literal["sure", "maybe", "query", "cookie", "authorization"]

_NAMES: dict[Telling, str] = {
    "authorization": r"authorization(_header)?$|auth_header$",
    "cookie": r"(^|_)cookies?(_header)?$",
    "sure": r"(pass_?(word|wd|phrase|code)|passwort)s?(_?(hash|digest|confirm\w*|plain\w*|\d))?$"
    r"|(^|_)(pwd?|cvv2?|cvc2?)$|secret(_key_base|_string|_value)?$|token$"
    r"|(api|access|secret|private|account|auth|signing|encryption|master|license|app|session"
    r"|subscription|client)_?key(_data|_id)?$|"
    r"(db|user|smtp|mail|admin|root|redis|ssh|default)_?pass$",
    "maybe": r"(^|_)(pass|auth|credentials?|creds|secrets|api_?keys)$"
    r"|^(j|php|asp_net_)sess(ion)?_?id$",
    "query": r"(^|_)(key|sig|signature|code|session|sessionid)$",
}
_NOT_TELLING = (
    r"(page|next|continuation|pagination|sync|cancell?ation|unexpected|idempotency|per|fencing)"
    r"_?token$"
)
_ABOUT_ONE = r"(^|_)(has|is|use|uses|show|requires?|needs?|with|num|max|min)_|(first|last)_token$"
_WHICH_ONE = (
    r"_(prod|production|dev|stag(e|ing)|test|live|old|new|current|value"
    r"|backup|primary|r[ow]|\d\d?)$"
)
_VARIABLE_FOR_A_KEY = r"(?!.*(PUBLIC|CACHE|PRIMARY|FOREIGN|PARTITION|SORT|ROUTING))[A-Z0-9_]+_KEY"
_NO_VALUE = (
    r"(?i)true|false|null|nil|none|undefined|nan|yes|no|on|off|ok|n/a|empty|unset|not|set|unknown"
    r"|str|string|number|int|boolean|object|any|required|optional|missing|invalid|expired|valid"
    r"|incorrect|wrong|failed|denied|enabled|disabled|present|await|new|bearer|basic|[\W_]*|x{3,}"
    r"|\W*(redacted|filtered|masked|hidden|removed|null|none|object|array)\W*|\[\w+ masked\]|\[\w+"
    r"|success(ful)?|succeeded|started|completed?|changed|updated|timeout|revoked|rejected"
    r"|(?-i:([A-Z][a-z]+)+(Denied|Found|Expired|Exceeded|Exception|Error)"
    r"|((failed|failure|denied|rejected) (for|to|by|with)|not (found|set|present) (in|for)) .*)"
    r"|\$\{.*|\{\{.*|<[\w *-]*>|%[sv]|(?-i:\$[A-Z_]+)|llmbox-secret-\w+-placeholder"
)


@lru_cache(maxsize=4096)
def telling(name: str) -> Telling | None:
    """For a name in any style: dbPassword, DB_PASSWORD, X-Api-Key, "API key"."""
    if not any(each in name.lower() for each in LANDMARKS):
        return None
    words = re.sub(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])", "_", name).lower().strip("_")
    if re.search(_NOT_TELLING, words):
        return None
    found = _by_words(words)
    if not found and _by_words(re.sub(_WHICH_ONE, "", words)) == "sure":
        return "maybe"
    if re.search(_ABOUT_ONE, words):
        return "maybe" if found == "sure" else None
    return "maybe" if found == "query" and re.fullmatch(_VARIABLE_FOR_A_KEY, name) else found


def _by_words(words: str) -> Telling | None:
    return next((how for how, pattern in _NAMES.items() if re.search(pattern, words)), None)


def is_credential(how: Telling | None, value: str) -> bool:
    """Whether that value, under a name which is telling in that way, is one."""
    if how is None or (len(value) < 200 and re.fullmatch(_NO_VALUE, value)):
        return False
    if how in ("maybe", "query"):
        is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
        return bool(is_mixed) and len(value) >= (16 if how == "query" else 6) and " " not in value
    return True
