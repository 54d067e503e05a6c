from hypothesis import given
from hypothesis import strategies as st

from lessonlab.workspace.always_loaded.sections import sections_in

LINES = ["# A", "## B", "### C", "text", "", "```", "---", "===", "<!--", "-->", "- # item"]


def test_a_section_holds_its_subsections_and_no_heading_in_code():
    text = "intro\n# A\na\n## B\n```\n# code\n```\n### C\nc\n## D\nd"
    found = {section.title: section for section in sections_in(text)}
    assert list(found) == ["A", "B", "C", "D"]
    assert found["B"].text == "## B\n```\n# code\n```\n### C\nc\n"
    assert found["B"].own_text == "## B\n```\n# code\n```\n"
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
def test_own_texts_cover_the_file_from_its_first_heading(bom, lines, newline):
    text = bom + newline.join(lines)
    sections = sections_in(text)
    start = sections[0].start if sections else len(text)
    assert text[:start] + "".join(section.own_text for section in sections) == text
    for section in sections:
        inside = [other.own_text for other in sections if section.holds(other)]
        assert "".join(inside) == section.text == text[section.start : section.end]
