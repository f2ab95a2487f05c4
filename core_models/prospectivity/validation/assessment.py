"""The results of a validation, in figures and in words."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ...learning.holdout import Verdict
from ...specs import defaults
from .skill import FEW_DEPOSITS, Interval, Skill, wilson

MODEL, FOREST, DISTANCE = "this model", "a random forest on single cells", "distance to the nearest known deposit"
AS_NEAR = "as far from the known deposits"
AS_NEAR_AND_SAMPLED = f"{AS_NEAR} and as densely sampled"
# People try many runs and keep the best, so a result that is merely significant still gets a caution.
BEYOND_CHANCE = 0.005


@dataclass
class Assessment:
    """Each holds the skill of the map under test, and then of its baselines."""

    plain: dict[str, Skill]  # among all the ground that was tested
    matched: dict[str, Skill] = field(default_factory=dict)  # among ground that is `matched_for`
    matched_for: str = ""
    in_targets: float | None = None  # the share of hidden deposits in the first new targets

    @property
    def skills(self) -> dict[str, Skill]:
        return self.matched or self.plain

    @property
    def headline(self) -> Skill:
        return next(iter(self.skills.values()))

    @property
    def found_in_targets(self) -> Interval | None:
        return None if self.in_targets is None else wilson(self.in_targets, self.headline.independent)

    @property
    def shows_skill(self) -> bool:
        return self.headline.p_value <= BEYOND_CHANCE

    def results(self) -> dict[str, object]:
        plain = next(iter(self.plain.values()))
        auc, low, high = self.headline.auc
        figures = {"auc": auc, "auc_low": low, "auc_high": high, "p_value": self.headline.p_value}
        figures |= {"plain_auc": plain.auc[0], **plain.shares_found()}
        figures |= {} if self.in_targets is None else {"found_in_targets": self.in_targets}
        return {"verdict": self.verdict().text, **figures}

    def verdict(self) -> Verdict:
        skill, sentences = self.headline, []
        if skill.auc[1] <= 0.5:
            sentences.append("The map ranks these deposits no better than chance could. Do not drill on it.")
        elif not self.shows_skill:
            odds = f"{1 / skill.p_value:.0f}"
            sentences.append(f"The map may be no better than chance, which does as well one time in {odds}.")
        ground = f"ground that is {self.matched_for}" if self.matched else "ground"
        auc, low, high = skill.auc
        sentences.append(
            f"The deposits tested score above {auc:.0%} ({low:.0%} to {high:.0%}) of the {ground}, "
            "where chance gives 50%."
        )
        if self.in_targets is not None:
            share = defaults.TESTED_TARGETS * defaults.TARGET_PERCENT
            sentences.append(
                f"The first {defaults.TESTED_TARGETS} new targets, on at most {share:g}% of the ground, "
                f"held {self.in_targets:.0%} of them."
            )
        is_beaten = False
        for name, baseline in list(self.skills.items())[1:]:
            is_beaten |= (is_worse := baseline.clearly_beats(skill))
            if is_worse or skill.clearly_beats(baseline):
                sentences.append(f"The map is clearly {'worse' if is_worse else 'better'} than {name}.")
            else:
                sentences.append(f"The test cannot tell it from {name}, which gives {baseline.auc[0]:.0%}.")
        if is_few := skill.count < FEW_DEPOSITS:
            sentences.append(f"With only {skill.count} deposit(s) to test on, validation can tell very little.")
        return Verdict(" ".join(sentences), is_few or is_beaten or not self.shows_skill)

    def pack(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def unpack(cls, stored: dict[str, Any]) -> Assessment:
        def skills(kind: str) -> dict[str, Skill]:
            return {name: Skill.unpack(fields) for name, fields in stored.get(kind, {}).items()}

        return cls(skills("plain"), skills("matched"), stored.get("matched_for", ""), stored.get("in_targets"))
