"""The runtimes' rules done the slow and obvious way, on raw records."""

import math
import re
import statistics
from collections import Counter
from contextlib import suppress

from lessonlab.text import epoch

_REMINDER = re.compile("<system-reminder>.*?</system-reminder>", re.DOTALL)
_FIELDS = ("file_path", "command", "pattern", "prompt", "query", "url", "description")
_STOP_WORDS = {"agent", "agents", "code", "tool", "tools", "this", "the", "work", "process"}
"""Those that the tests' vocabulary holds."""


def step_texts(runtime, records):
    """(line, text, time of a tool call or None) for each step that has text."""
    steps = _gptme_steps(records) if runtime == "gptme" else _hook_steps(runtime, records)
    return [step for step in steps if (step[1] if runtime == "gptme" else step[1].strip())]


def _gptme_steps(log):
    seen = []
    for line, entry in enumerate(log, 1):
        if entry["role"] == "assistant":
            texts = [m["content"] for m in seen[-10:] if m["role"] != "system"]
            first = next((m["content"] for m in seen if m["role"] == "user"), "")
            yield line, " ".join([first, *texts] if first and first not in texts else texts), None
        if not entry["content"].startswith("# Relevant Lessons"):
            seen.append(entry)


def _hook_steps(runtime, records):
    latest = ""
    for line, record in enumerate(records, 1):
        content, time = record["message"]["content"], epoch(record["timestamp"])
        if record.get("isMeta"):
            continue
        if isinstance(content, str):
            yield line, _REMINDER.sub("", content) if runtime == "claude-hook" else content, None
        elif content[0]["type"] == "tool_result" and content[0]["content"][:800].strip():
            latest = _REMINDER.sub("", content[0]["content"][:800])
        elif content[0].get("name") in ("Bash", "Read"):
            given = {k: v for k, v in content[0]["input"].items() if isinstance(v, str)}
            if runtime == "gptme-hook":
                yield line, "\n".join([content[0]["name"], *given.values()]), time
            else:
                text = " ".join(given[field] for field in _FIELDS if given.get(field))
                yield line, _REMINDER.sub("", f"{text}\n{latest}" if latest else text), time


def keyword_hits(runtime, keyword, text):
    keyword = keyword.strip() if runtime == "claude-hook" else keyword.strip().lower()
    expression = r"\w*".join(map(re.escape, keyword.split("*")))
    return keyword not in ("", "*") and bool(re.search(expression, text.lower(), re.IGNORECASE))


def pattern_hits(runtime, pattern, text):
    flags = 0 if runtime == "claude-hook" else re.IGNORECASE
    with suppress(re.error):
        return bool(pattern.strip() and re.search(pattern.strip(), text.lower(), flags))
    return False


def name_hits(runtime, name, text):
    gaps = ("-", " ") if runtime == "claude-hook" else ("-", " ", "")
    return bool(name) and any(name.lower().replace("-", gap) in text.lower() for gap in gaps)


def trigger_score(runtime, fields, text):
    match = fields["match"]
    return (
        sum(keyword_hits(runtime, keyword, text) for keyword in _trimmed(match["keywords"]))
        + sum(pattern_hits(runtime, pattern, text) for pattern in match.get("patterns", []))
        + 1.5 * name_hits(runtime, fields.get("name", ""), text)
    )


def _trimmed(keywords):
    return list(dict.fromkeys(keyword.strip() for keyword in keywords if keyword.strip()))


def _tokens(text):
    return re.findall("[a-z0-9]+", text.lower())


def _descriptor_tokens(text):
    tokens = {t for t in _tokens(text) if len(t) > 2 or t in ("ai", "ci", "pr", "ui", "ux", "vm")}
    plurals = {t for t in tokens if len(t) > 4 and re.search("(?<![sui])s$", t)}
    return (tokens | {plural[:-1] for plural in plurals}) - _STOP_WORDS


def descriptor_score(fields, text):
    tags = " ".join(fields.get("metadata", {}).get("tags", []))
    parts = fields.get("name", ""), fields.get("when_to_use") or fields.get("description", ""), tags
    name, described, tagged = (_descriptor_tokens(p) & _descriptor_tokens(text) for p in parts)
    if "name" not in fields or len(name | described | tagged) < 2:
        return 0
    return (
        min(1.2, 0.6 * len(name)) + min(1.2, 0.35 * len(described)) + min(0.9, 0.45 * len(tagged))
    )


def bm25(documents, query):
    average = max(sum(map(len, documents)) / len(documents), 1)  # The hook's floor.
    holding = Counter(token for document in documents for token in set(document))

    def part(token, document):
        times, held = document.count(token), holding[token]
        idf = math.log(1 + (len(documents) - held + 0.5) / (held + 0.5))
        return idf * times * 2.2 / (times + 1.2 * (0.25 + 0.75 * len(document) / average))

    return [sum(part(t, document) for t in query if t in document) for document in documents]


def bm25_gains(scores):
    above = [score for score in scores if score > 0]
    n, spread = len(above), statistics.pstdev(above or [0])
    for score in scores:
        z = (score - statistics.fmean(above)) / spread if score and spread > 1e-9 else 0
        stands_out = n < 3 or z >= min(4, 0.8 * (n - 1) / math.sqrt(n))
        large = score >= 40 or (score > 0 and (n < 3 or max(above) < 40))
        yield 0.4 * {1: 1, 2: max(z, 0.5)}.get(n, z) if stands_out and large else 0


def _document(fields):
    texts = fields.get("description", ""), "Title", *_trimmed(fields["match"]["keywords"])
    return _tokens(" ".join([*texts, fields.get("when_to_use", "")]))


def _admitted(fields, category):
    match, harnesses = fields["match"], fields.get("metadata", {}).get("harness", ["claude-code"])
    categories = [name.lower() for name in match.get("session_categories", [])]
    loads = _trimmed(match["keywords"]) or match.get("patterns") or fields.get("name")
    in_category = not categories or (category or "").lower() in categories
    return loads and in_category and "claude-code" in harnesses


def claude_hook_injections(library, records, category):
    """(line, lesson, score) for a library of {name: frontmatter}, each titled `Title`."""
    lessons = {name: fields for name, fields in library.items() if _admitted(fields, category)}
    documents = [_document(fields) for fields in lessons.values()]
    found, paused_until = [], -math.inf
    for line, text, time in step_texts("claude-hook", records) if lessons else ():
        if time is not None and time < paused_until:
            continue
        gains = bm25_gains(bm25(documents, _tokens(text)))
        scores = {
            name: trigger_score("claude-hook", fields, text) + descriptor_score(fields, text) + gain
            for (name, fields), gain in zip(lessons.items(), gains, strict=True)
        }
        best = sorted(filter(scores.get, scores), key=lambda name: -(scores[name] + 0.5))
        new = [n for n in best[: 3 if time else 5] if all(n != old for _, old, _ in found)]
        found += [(line, name, scores[name] + 0.5) for name in new]
        if new and time:
            paused_until = time + 15
    return found
