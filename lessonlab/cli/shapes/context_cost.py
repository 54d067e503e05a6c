"""What a session pays, as JSON."""

from typing import Self

from msgspec import Struct

from lessonlab.cli.shapes.encoding import iso
from lessonlab.study.context_cost import (
    ContextCost,
    ListedSkill,
    LoadedText,
    RelevantShare,
    SkillListing,
)
from lessonlab.study.load_comparison import LoadComparison
from lessonlab.workspace.always_loaded.sections import Section


class SectionJson(Struct):
    section: str
    line: int
    level: int
    tokens: int
    relevant_sessions: int | None
    relevant_share: float | None

    @classmethod
    def of(cls, section: Section, need: RelevantShare | None) -> Self:
        return cls(
            section=section.title,
            line=section.line,
            level=section.level,
            tokens=section.tokens,
            relevant_sessions=_relevant(need),
            relevant_share=need.share if need else None,
        )


class LoadedFileJson(Struct):
    file: str
    tokens: int
    relevant_sessions: int | None
    relevant_share: float | None
    sections: list[SectionJson]

    @classmethod
    def of(cls, file: LoadedText, charges: list[LoadedText]) -> Self:
        sections = [
            SectionJson.of(charge.section, charge.need)
            for charge in charges
            if charge.section and charge.file == file.file
        ]
        return cls(
            file=file.file,
            tokens=file.tokens,
            relevant_sessions=_relevant(file.need),
            relevant_share=file.need.share if file.need else None,
            sections=sections,
        )


class ListedJson(Struct):
    lesson: str
    tokens: int
    relevant_sessions: int | None
    relevant_share: float | None

    @classmethod
    def of(cls, skill: ListedSkill) -> Self:
        return cls(
            lesson=skill.lesson,
            tokens=skill.tokens,
            relevant_sessions=_relevant(skill.need),
            relevant_share=skill.need.share,
        )


class ListingJson(Struct):
    tokens: int
    other_tokens: int | None
    skills: list[ListedJson]

    @classmethod
    def of(cls, listing: SkillListing) -> Self:
        skills = list(map(ListedJson.of, listing.skills))
        return cls(tokens=listing.tokens, other_tokens=listing.other_tokens, skills=skills)


class LoadDifferenceJson(Struct):
    file: str
    tokens: int | None
    recorded_tokens: int | None


class LoadComparisonJson(Struct):
    session: str
    time: str | None
    files_changed: bool
    differences: list[LoadDifferenceJson]

    @classmethod
    def of(cls, comparison: LoadComparison) -> Self:
        return cls(
            session=comparison.session.id,
            time=iso(comparison.session.started),
            files_changed=comparison.files_changed,
            differences=[LoadDifferenceJson(*each) for each in comparison.differences],
        )


class ContextCostJson(Struct):
    client: str
    sessions: int
    searched: int
    tokens_per_session: float
    always_loaded_tokens: int
    injected_tokens: float | None
    files: list[LoadedFileJson]
    skill_listing: ListingJson
    recorded: LoadComparisonJson | None

    @classmethod
    def of(cls, context_cost: ContextCost) -> Self:
        return cls(
            client=context_cost.harness,
            sessions=context_cost.sessions,
            searched=context_cost.searched,
            tokens_per_session=context_cost.tokens,
            always_loaded_tokens=context_cost.always,
            injected_tokens=context_cost.injected.tokens,
            files=[LoadedFileJson.of(file, context_cost.charges) for file in context_cost.files],
            skill_listing=ListingJson.of(context_cost.listing),
            recorded=LoadComparisonJson.of(context_cost.comparison)
            if context_cost.comparison
            else None,
        )


def _relevant(need: RelevantShare | None) -> int | None:
    return len(need.relevant) if need and need.searched else None
