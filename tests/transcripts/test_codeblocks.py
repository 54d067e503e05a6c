"""Code blocks, against gptme's own parser."""

import random

from lessonlab.transcripts.codeblocks import code_blocks

LINES = [
    *["```"] * 9,
    *["", "", "", "prose", "prose", " ", "EOF", " EOF", "\x0c"],
    *["```shell", "```shell", "```ipython", "```python", "```save a.md", "``` bash", "```{x}"],
    *["````", "````md", "``` ", "````\t", "  ```", "~~~", "`````", "``````", "``` ```", "```-"],
    *["``````shell", "```````sh", "```<think>", "```</think>", "text ```sh"],
    *["<think>", "</think>", "<thinking>", "</thinking>", "a<think>", "a<thinking>b</thinking>"],
    *["cat <<EOF", "cat <<-'EOF' 'x", "a <<< EOF", "$((1 << EOF", "1 << 2", "<<<<EOF", "<<1'"],
    *["it's", '"', "# it's", "a#'", "$'a\\'", "\\'", "'\\", '"""', "'''", 's = \'"""\'', "\\"],
]
CHARACTERS = [*"'\"\\$#<- ()1", "<<", "EOF", '"""', "'''", "$((", "))"]


def soup(rng):
    def line():
        noise = "".join(rng.choices(CHARACTERS, k=rng.randint(1, 6)))
        return noise if rng.random() < 0.15 else rng.choice(LINES)

    opening = rng.choice(["", "```shell\n", "```ipython\n", "```save x\n"])
    endings = rng.choice([["\n"], ["\n"], ["\n"], ["\r\n"], ["\n", "\r", "\r\n", ""]])
    return opening + "".join(line() + rng.choice(endings) for _ in range(rng.randint(1, 16)))


def test_fence_soup_gives_the_blocks_that_gptme_finds():
    from gptme.message import Message

    rng, found = random.Random(0), 0
    for _ in range(20_000):
        text = soup(rng)
        expected = [block.lang for block in Message("assistant", text).get_codeblocks()]
        assert [block.info for block in code_blocks(text)] == expected, repr(text)
        found += len(expected)
    assert found > 5_000


def test_a_block_spans_its_fences():
    text = "<think>\nhm\n</think>\nRun:\r\n```shell\r\nls\r\n``````save a\nb\n```\n"
    spans = [text[block.start : block.end] for block in code_blocks(text)]
    assert spans == ["```shell\r\nls\r\n```", "```save a\nb\n```"]
