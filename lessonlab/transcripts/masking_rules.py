"""What masking looks for. The first group of each rule is kept, and the rest is hidden."""

import re
from functools import cache

MASK = "[masked]"
_PASSWORD = "passw(?:or)?d|passphrase|secret"
_SECRET_WORD = (
    rf"(?:{_PASSWORD}|token(?!iz|s)|\Bpwd|(?<=;)pwd|_pw(?![a-z])|credential|auth(?!or)|cookie"
    r"|_pass(?![a-z])|(?:api|access|private|license|account)[_-]?key"
    r"|(?<!sort)(?<!cache)(?<!primary)_key)"
)
_NAME_ENDING = rf"{_SECRET_WORD}[\w.-]{{0,40}}+"
# `token: expired` is prose. A secret after a colon is quoted, long, or has a digit or a sign in it.
_IS_SET_TO = r"""\\?["']? *+(?:=>?+(?!=)|:=|:(?= *+\\?["'])|: ++(?=\S{0,80}[\d_!@#$%^&*]|\w{16}))"""
_HARMLESS = (
    r"""\[masked|\w{1,20} \[masked|["']?\$[{(A-Z_]|[a-z_.]{1,60}[(\[]|""(?!")|''(?!')"""
    r"|(?:true|false|none|null|required|incorrect|invalid|wrong|missing|expired|empty|not|set"
    r"|stored|too|an?|the|in|to|that|str|string)(?![^\s,.;)])"
)
_SECRET_VALUE = rf"""(?!{_HARMLESS})(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"',;&]+)"""
_SURE_PREFIXES = r"gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[spr]k_(?:live|test)_|sk-(?:ant|proj)-"
_SURE_CAPITALS = r"(?-i:AKIA|ASIA(?=[A-Z\d]{4})|AIza|eyJ|ya29\.)"
_LIKELY_PREFIXES = "sk-|hf_|npm_|pypi-|whsec_"
# Text that looks like a credential or an email address.
_SECRETS = {
    "private key": r"()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]*-----|\Z)",
    "end of a private key": r"()(?<![\w/+=])[\w/+=]++\s*+-----END [A-Z ]{0,20}PRIVATE KEY-----",
    "bearer token": r"(\bbearer )(?=\S{0,80}[\d=_]|\w{16})[\w.~+/=-]{4,}",
    "header": r"(\b(?:authorization|cookie)[\"']?: *+[\"']?+)(?!(?:\w+ )?\[masked)[^\n\"']+",
    # The hook cuts tool output at 800 characters, so a URL can end before its `@`.
    "password in a URL": r"(://[^\s:/@]{0,80}:)(?:(?!\d+/)\S{1,200}(?=@)|(?!\d+\b)[^\s/]+\s*\Z)",
    "user and password": r"(\s(?:-u|--user) ++[^\s:]{1,80}:)(?!\d+\b|\$)\S+",
    "password flag": r"(\b(?:mysql\w*|sshpass|docker login)\b[^\n&|;]{0,80}? -p ?)\S+",
    "query key": r"([?&](?:key|sig|signature|code)=)[^\s&\"']{6,}",
    "assignment": rf"({_NAME_ENDING}{_IS_SET_TO} *+\\?+){_SECRET_VALUE}",
    "stated password": rf"((?:{_PASSWORD})(?::| is) ++){_SECRET_VALUE}",
    "netrc password": r"(\blogin \S{1,80}\s+password )\S+",
    "secret option": rf"(--[a-z-]{{0,20}}(?:{_PASSWORD}|token|api-key) ++)(?!-){_SECRET_VALUE}",
    # However short, since it may have been cut.
    "known prefix": rf"()\b(?:{_SURE_PREFIXES}|{_SURE_CAPITALS})[\w.-]+",
    "likely prefix": rf"()\b(?:{_LIKELY_PREFIXES})(?=[\w-]{{0,40}}(?-i:[A-Z\d]))[\w.-]{{6,}}",
    "long random text": r"()(?<![\w+=-])(?=[\w+=-]*\d)(?=[\w+=-]{0,200}?[a-z\d]{16})[\w+=-]{24,}",
    "base64": r"()(?<![\w/+])(?-i:(?=[\w/+]*\d)(?=(?>[\w/+]*?[a-z][A-Z]){5})[A-Za-z\d/+]{40,})=*",
    "email address": r"()(?<![\w.+-])(?!git@)[\w.+-]{1,64}+@[\w-]{1,63}+\.[a-z][\w.-]*",
}

_QUOTED = r"""(?:"(?:\\.|[^"\\\n])*+"?|'[^'\n]*+'?)"""
_SHELL_WORD = rf"""(?:{_QUOTED}|\\.|[^\s"'])++"""
_VERSIONED = (
    r"(?:(?:python|sha|base|utf-?|u?int|float|oauth|x86_|arm|amd)\d{1,3}|(?-i:TS)\d{4})"
    r"(?![^\s.,:;)])"
)
_PROSE = r"(?:is|was|and|or|for|of|with|from|on|in|to|an?|the)\s"
_CREDENTIAL_WORD = (
    r"(?:\b(?:pass(?:w(?:or)?d|phrase|code)|pwd?|pin|secret|(?-i:AUTH)|identified by)"
    r"|\B(?:(?<!by)pass(?:word)?|token|secret|_key)|(?-i:\b(?:ENV|ARG|setenv|setx) \w++))"
)
# Places where a credential can stand without looking like one.
_VALUES = {
    "assignment": rf"""([\w\]"'] ?(?::=|=>|=(?!=)) ?){_SHELL_WORD}""",
    "quoted field": rf"""([\w"']: *+\\?+){_QUOTED}""",
    "field on its own line": r"(?m:(^[ \t-]*+[\w.-]++: ++)\S++(?=[ \t\r]*+$))",
    "element": r"(<[\w:-]++>)[^<\s]++(?=</)",
    "option": rf"((?<![^\s\"'`])--?[a-z][\w-]*+ ++)(?![-|&;<>]){_SHELL_WORD}",
    "option joined to its value": r"((?<!\S)-[a-z])(?![a-z]{1,5}\b)[^\s=]{4,}+",
    "quoted argument": rf"([(,] ?){_QUOTED}(?= ?[,)])",
    "quoted word": r"""((?<!\S))(?:'[^\s']++'|"[^\s"]++")""",
    "piped text": rf"(\b(?:echo|printf) ++(?:-\w++ ++)?){_SHELL_WORD}(?= *+[|>])",
    "here-string": rf"(<<< *+){_SHELL_WORD}",
    "named credential": rf"({_CREDENTIAL_WORD} ++(?:is |to )?)(?!{_PROSE}){_SHELL_WORD}",
    "letters mixed with digits": (
        rf"()(?<![\w!@#$%^&*+])(?!{_VERSIONED})"
        r"(?=[\w!@#$%^&*+]{0,80}\d)(?=[\w!@#$%^&*+]{0,80}[a-z])[\w!@#$%^&*+]{6,}+"
    ),
}

_USER_NAME = r"""[^\s/\\"'`:;,)\]]++"""
_HOME_FOLDERS = (
    # A name on Windows can hold spaces.
    rf"\b[a-z]:[\\/]++(?:users|documents and settings)[\\/]++{_USER_NAME}"
    rf"(?:(?: {_USER_NAME}){{1,2}}(?=[\\/]))?",
    rf"(?:/mnt/[a-z]|/[a-z]|/var|/usr|/export)?/(?-i:home|Users)/{_USER_NAME}",
    rf"\\home\\++{_USER_NAME}",
    # Claude Code names a project's folder after its path.
    r"(?<=/)(?:[a-z]-)?-(?:home|users)-[^\s/-]++",
    r"(?<![\w/])~[a-z][\w.-]*+(?=/)",
)


@cache
def rules() -> list[re.Pattern[str]]:
    """Compiles the rules at first use, since most commands quote nothing."""
    return [re.compile(rule, re.IGNORECASE) for rule in (*_SECRETS.values(), *_VALUES.values())]


@cache
def home_folder() -> re.Pattern[str]:
    """Matches any user's, on any system. All of a match is hidden."""
    return re.compile("|".join(_HOME_FOLDERS), re.IGNORECASE)
