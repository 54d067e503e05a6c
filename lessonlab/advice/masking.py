"""Hides what looks like a credential, before transcript text goes into a file that gets committed."""

import re
from pathlib import Path

MASK = "[masked]"
_SECRET_NAME = r"[\w.-]{0,40}(?:secret|token|passw(?:or)?d|passphrase|pwd|api[_-]?key|access[_-]?key|private[_-]?key|credential|auth|cookie|_key|_pass)[\w.-]{0,40}"
_VALUE = r"""(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"',;&]+)"""
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"()-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z)",
        r"(\b(?:bearer|basic) )(?=\S*[\d=_])[\w.~+/=-]{8,}",
        r"(\b(?:authorization|cookie): *)(?!\[masked|\w+ \[masked)[^\n\"']+",
        r"(://[^\s:/@]{0,80}:)[^\s/]+(?=@)",
        r"(\s(?:-u|--user) +[^\s:]{1,80}:)\S+",
        r"(\b(?:mysql|mysqldump|sshpass)\b[^\n]{0,80}? -p ?)\S+",
        rf"(\b{_SECRET_NAME}\\?[\"']? *(?:=|:(?= *\\?[\"'])|: (?=\S*[\d_!@#$%^&*])) *\\?)(?!\[masked|\w+ \[masked){_VALUE}",
        rf"(\b(?:password|passphrase|secret)(?::| is) +|--{_SECRET_NAME} +(?!-))(?!\[masked){_VALUE}",
        r"()\b(?:[sprk]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AKIA|ASIA|AIza|eyJ)[\w.-]{14,}",
        r"()(?<![\w+=-])(?=[\w+=-]*\d)(?=[\w+=-]*[a-z])(?=[\w+=-]{0,200}?[a-z\d]{16})[\w+=-]{24,}",
        r"()(?<![\w/+])(?-i:(?=[\w/+]*\d)(?=[\w/+]*[a-z][A-Z]\w*[a-z][A-Z])[A-Za-z\d/+]{40,})=*",
        r"()\b(?!git@)[\w.+-]{1,64}@[\w-]{1,63}\.[a-z][\w.-]*",
    )
]


def masked(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(rf"\1{MASK}", text)
    home = str(Path.home())
    return text.replace(home, "~") if len(home) > 1 else text
