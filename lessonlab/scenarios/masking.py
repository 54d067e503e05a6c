"""Hides what looks like a credential, before transcript text goes into a committed file."""

import re
from pathlib import Path

MASK = "[masked]"
_PASSWORD = "passw(?:or)?d|passphrase|secret"
_SECRET_WORD = (
    rf"(?:{_PASSWORD}|token(?!iz|s)|\Bpwd|credential|auth(?!or)|cookie|_pass(?![a-z])"
    r"|(?:api|access|private|license|account)[_-]?key|(?<!sort)(?<!cache)(?<!primary)_key)"
)
_NAME_ENDING = rf"{_SECRET_WORD}[\w.-]{{0,40}}+"
# `token: expired` is prose. A secret after a colon is quoted, long, or has a digit or a sign in it.
_IS_SET_TO = r"""\\?["']? *+(?:=>?+(?!=)|:=|:(?= *+\\?["'])|: ++(?=\S{0,80}[\d_!@#$%^&*]|\w{16}))"""
_HARMLESS = (
    r"""\[masked|\w{1,20} \[masked|["']?\$[{(A-Z_]|[a-z_.]{1,60}[(\[]|""(?!")|''(?!')"""
    r"|(?:true|false|none|null|required|incorrect|invalid|wrong|missing|expired|empty|not|set"
    r"|stored|too|an?|the|in|to|that|str|string)(?![^\s,.;)])"
)
_VALUE = rf"""(?!{_HARMLESS})(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"',;&]+)"""
_SURE_PREFIXES = r"gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[spr]k_(?:live|test)_|sk-(?:ant|proj)-"
_SURE_CAPITALS = r"(?-i:AKIA|ASIA(?=[A-Z\d]{4})|AIza|eyJ|ya29\.)"
_LIKELY_PREFIXES = "sk-|hf_|npm_|pypi-|whsec_"
_PATTERNS = {
    "private key": r"()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]*-----|\Z)",
    "end of a private key": r"()(?<![\w/+=])[\w/+=]++\s*+-----END [A-Z ]{0,20}PRIVATE KEY-----",
    "bearer token": r"(\bbearer )(?=\S{0,80}[\d=_]|\w{16})[\w.~+/=-]{4,}",
    "header": r"(\b(?:authorization|cookie)[\"']?: *+[\"']?+)(?!(?:\w+ )?\[masked)[^\n\"']+",
    # The hook cuts tool output at 800 characters, so a URL can end before its `@`.
    "password in a URL": r"(://[^\s:/@]{0,80}:)(?:(?!\d+/)\S{1,200}(?=@)|(?!\d+\b)[^\s/]+\s*\Z)",
    "user and password": r"(\s(?:-u|--user) ++[^\s:]{1,80}:)(?!\d+\b|\$)\S+",
    "password flag": r"(\b(?:mysql\w*|sshpass|docker login)\b[^\n&|;]{0,80}? -p ?)\S+",
    "query key": r"([?&](?:key|sig|signature|code)=)[^\s&\"']{6,}",
    "assignment": rf"({_NAME_ENDING}{_IS_SET_TO} *+\\?+){_VALUE}",
    "stated password": rf"((?:{_PASSWORD})(?::| is) ++){_VALUE}",
    "netrc password": r"(\blogin \S{1,80}\s+password )\S+",
    "secret option": rf"(--[a-z-]{{0,20}}(?:{_PASSWORD}|token|api-key) ++)(?!-){_VALUE}",
    # However short, since it may have been cut.
    "known prefix": rf"()\b(?:{_SURE_PREFIXES}|{_SURE_CAPITALS})[\w.-]+",
    "likely prefix": rf"()\b(?:{_LIKELY_PREFIXES})(?=[\w-]{{0,40}}(?-i:[A-Z\d]))[\w.-]{{6,}}",
    "long random text": r"()(?<![\w+=-])(?=[\w+=-]*\d)(?=[\w+=-]{0,200}?[a-z\d]{16})[\w+=-]{24,}",
    "base64": r"()(?<![\w/+])(?-i:(?=[\w/+]*\d)(?=(?>[\w/+]*?[a-z][A-Z]){5})[A-Za-z\d/+]{40,})=*",
    "email address": r"()(?<![\w.+-])(?!git@)[\w.+-]{1,64}+@[\w-]{1,63}+\.[a-z][\w.-]*",
}
"""The first group of each is kept."""
_SECRETS = [re.compile(pattern, re.IGNORECASE) for pattern in _PATTERNS.values()]


def masked(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(rf"\1{MASK}", text)
    home = str(Path.home())
    return re.sub(rf"{re.escape(home)}(?![\w-])", "~", text) if len(home) > 1 else text
