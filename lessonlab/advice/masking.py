"""Hides what looks like a credential, before transcript text goes into a committed file."""

import re
from pathlib import Path

MASK = "[masked]"
_SECRET_WORDS = "secret|token|passw(?:or)?d|passphrase|pwd|credential|auth(?!or)|cookie|_pass"
_NAME = rf"[\w.-]{{0,40}}(?:{_SECRET_WORDS}|(?:api|access|private)[_-]?key|_key)[\w.-]{{0,40}}"
# `token: expired` is prose. A secret after a colon is quoted, or has a digit or a sign in it.
_IS_SET_TO = r"""\\?["']? *(?:=|:(?= *\\?["'])|: (?=\S*[\d_!@#$%^&*])) *\\?"""
_VALUE = r"""(?!\[masked|\w+ \[masked)(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"',;&]+)"""
_KNOWN_PREFIXES = "[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AKIA|AIza|eyJ"
_PATTERNS = {
    "private key": r"()-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z)",
    "bearer token": r"(\b(?:bearer|basic) )(?=\S*[\d=_])[\w.~+/=-]{8,}",
    "header": r"(\b(?:authorization|cookie): *+)(?!\[masked|\w+ \[masked)[^\n\"']+",
    "password in a URL": r"(://[^\s:/@]{0,80}:)[^\s/]+(?=@)",
    "user and password": r"(\s(?:-u|--user) +[^\s:]{1,80}:)\S+",
    "password flag": r"(\b(?:mysql|mysqldump|sshpass|login)\b[^\n]{0,80}? -p ?)\S+",
    "assignment": rf"(\b{_NAME}{_IS_SET_TO}){_VALUE}",
    "stated password": rf"(\b(?:password|passphrase|secret)(?::| is) +|--{_NAME} +(?!-)){_VALUE}",
    "known prefix": rf"()\b(?:{_KNOWN_PREFIXES})[\w.-]{{14,}}",
    "long random text": r"()(?<![\w+=-])(?=[\w+=-]*\d)(?=[\w+=-]{0,200}?[a-z\d]{16})[\w+=-]{24,}",
    "base64": r"()(?<![\w/+])(?-i:(?=[\w/+]*\d)(?=(?:[\w/+]*?[a-z][A-Z]){3})[A-Za-z\d/+]{40,})=*",
    "email address": r"()\b(?!git@)[\w.+-]{1,64}@[\w-]{1,63}\.[a-z][\w.-]*",
}
"""The first group of each is kept."""
_SECRETS = [re.compile(pattern, re.IGNORECASE) for pattern in _PATTERNS.values()]


def masked(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(rf"\1{MASK}", text)
    home = str(Path.home())
    return text.replace(home, "~") if len(home) > 1 else text
