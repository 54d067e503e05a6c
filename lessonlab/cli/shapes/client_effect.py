"""What an edit does to a skill or a rule that its client loads by itself, as JSON."""

from typing import Self

from msgspec import Struct

from lessonlab.advice.rule_paths import PathsDiff, Touched
from lessonlab.advice.skill_descriptions import DescriptionDiff, PromptFit, PromptFits
from lessonlab.text import one_line

_PROMPT_CHARACTERS = 200


class PromptFitJson(Struct):
    session: str
    line: int
    prompt: str
    fit_before: float
    fit_after: float

    @classmethod
    def of(cls, fit: PromptFit) -> Self:
        return cls(
            session=fit.prompt.session.id,
            line=fit.prompt.line,
            prompt=one_line(fit.prompt.text)[:_PROMPT_CHARACTERS],
            fit_before=fit.before,
            fit_after=fit.after,
        )


class FitsJson(Struct):
    sessions: int
    fits_before: int
    fits_after: int
    prompts: list[PromptFitJson]

    @classmethod
    def of(cls, fits: PromptFits, limit: int) -> Self:
        return cls(
            sessions=len(fits.prompts),
            fits_before=fits.before,
            fits_after=fits.after,
            prompts=list(map(PromptFitJson.of, fits.prompts[:limit])),
        )


class DescriptionFitJson(Struct):
    estimated: bool
    offered: int
    assumed: int
    searched: int
    passed_over: FitsJson
    invoked: FitsJson
    by_user: int
    elsewhere: FitsJson

    @classmethod
    def of(cls, diff: DescriptionDiff, limit: int) -> Self:
        return cls(
            estimated=True,
            offered=diff.offered,
            assumed=diff.assumed,
            searched=diff.searched,
            passed_over=FitsJson.of(diff.passed_over, limit),
            invoked=FitsJson.of(diff.invoked, limit),
            by_user=diff.by_user,
            elsewhere=FitsJson.of(diff.elsewhere, limit),
        )


class TouchedJson(Struct):
    file: str
    sessions: int

    @classmethod
    def of(cls, touched: Touched) -> Self:
        return cls(file=touched.file, sessions=touched.sessions)


class RuleLoadsJson(Struct):
    sessions: int
    before: int
    after: int
    gained: int
    lost: int
    always: bool
    gained_files: list[TouchedJson]
    lost_files: list[TouchedJson]
    kept_files: list[TouchedJson]

    @classmethod
    def of(cls, diff: PathsDiff) -> Self:
        return cls(
            sessions=diff.sessions,
            before=diff.before,
            after=diff.after,
            gained=diff.gained,
            lost=diff.lost,
            always=diff.is_always,
            gained_files=list(map(TouchedJson.of, diff.gained_files)),
            lost_files=list(map(TouchedJson.of, diff.lost_files)),
            kept_files=list(map(TouchedJson.of, diff.kept_files)),
        )
