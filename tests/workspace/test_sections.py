from hypothesis import given
from hypothesis import strategies as st

from lessonlab.workspace.always_loaded import markdown
from lessonlab.workspace.always_loaded.markdown import sections_in

LINES = ["# A", "## B", "### C", "text", "", "```", "---", "===", "<!--", "-->", "- # item"]


def test_a_section_holds_its_subsections_and_no_heading_in_code():
    text = "intro\n# A\na\n## B\n```\n# code\n```\n### C\nc\n## D\nd"
    found = {section.title: section for section in sections_in(text)}
    assert list(found) == ["A", "B", "C", "D"]
    assert found["B"].text == "## B\n```\n# code\n```\n### C\nc\n"
    assert found["B"].below_heading == "```\n# code\n```\n"
    assert found["C"].parents == ("A", "B")
    assert found["D"].line == 10


def test_a_byte_order_mark_and_frontmatter_are_in_no_section():
    assert sections_in("\ufeff# A\n")[0].text == "# A\n"
    assert [each.text for each in sections_in("---\nname: x\n---\n# A\n")] == ["# A\n"]


@given(
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.sampled_from(LINES), max_size=12),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_sections_cover_the_file_from_its_first_heading(bom, lines, newline):
    text = bom + newline.join(lines)
    sections = sections_in(text)
    start = sections[0].start if sections else len(text)
    assert text[:start] + "".join(each.text for each in sections if not each.parents) == text
    for section in sections:
        assert section.text == text[section.start : section.end]


def test_a_section_costs_only_what_is_sent():
    text = "# A\n<!-- long note\n## Not one -->\n\nRule.\n## B\nMore.\n"
    first, second = sections_in(text, markdown.find_hidden(text))
    assert (first.below_heading, second.line) == ("Rule.\n", 6)
    assert first.tokens == markdown.tokens_of("# A\nRule.\n## B\nMore.")


@given(
    st.lists(st.sampled_from([*LINES, "<!-- a -->", "<!-- a --> b <!-- c -->"]), max_size=12),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_comment_takes_nothing_else_along(lines, newline):
    text = newline.join(lines)
    end = 0
    for comment in markdown.find_block_comments(text):
        assert text[comment.span.start : comment.span.end].strip() == comment.text
        assert comment.span.start >= end
        end = comment.span.end
