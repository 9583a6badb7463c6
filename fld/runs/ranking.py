"""Which settings compete, and how they stand. Only validation figures are read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fld.files import digest
from fld.metrics.comparison import SIGNIFICANCE, holm, paired_p_value
from fld.metrics.monitor import cost
from fld.runs.differences import differences
from fld.runs.folder import RunFolder
from fld.runs.grouping import Seed, Setting, grouped, seeds_by_setting

BEST, TIE, BEHIND = "best", "tie", "behind"


@dataclass
class Contest:
    """Settings with the same validation images and monitor, the best first."""

    settings: list[Setting]

    @classmethod
    def of(cls, settings: list[Setting], group: int) -> "Contest":
        for setting in settings:
            setting.group = group
        contest = cls(sorted(settings, key=_cost))
        ranked = contest.ranked
        costs = [_cost(setting) for setting in ranked]
        for setting in ranked:
            setting.rank = 1 + costs.index(_cost(setting))
        if len(ranked) > 1:
            contest._compare()
        return contest

    @property
    def best(self) -> Setting:
        return self.settings[0]

    @property
    def ranked(self) -> list[Setting]:
        return [setting for setting in self.settings if math.isfinite(_cost(setting)[0])]

    @property
    def tied(self) -> list[Setting]:
        """The best and those that cannot be told from it, or nothing."""
        return [setting for setting in self.settings if setting.standing == TIE]

    def equals_of(self, setting: Setting) -> list[Setting]:
        """It and the others with the same monitored figure, in the order of their loss."""
        return [other for other in self.ranked if _cost(other)[0] == _cost(setting)[0]]

    def _compare(self) -> None:
        best, *rivals = self.ranked
        estimate = best.estimate()
        p_values = holm([paired_p_value(estimate, rival.estimate()) for rival in rivals])
        for rival, p_value in zip(rivals, p_values, strict=True):
            rival.p_value, equals = p_value, self.equals_of(rival)
            if p_value >= SIGNIFICANCE:
                rival.standing = TIE
            elif len(equals) > 1:
                rival.standing = f"{BEHIND}, ranks {equals[0].rank} to {equals[-1].rank} equal"
            else:
                rival.standing = BEHIND
        best.standing = TIE if self.tied else BEST


class Ranking:
    """Jobs as settings, and settings as contests. A job that comes twice counts once."""

    def __init__(self, runs: Sequence[RunFolder]) -> None:
        self.runs, self.values = list(runs), differences(runs)
        self._values_at = {run.path: self.values.iloc[row].to_dict() for row, run in enumerate(runs)}
        self._originals: dict[str, RunFolder] = {}
        for run in sorted(runs, key=lambda run: run.status != "finished"):
            self._originals.setdefault(run.identity, run)
        self.distinct = [run for run in runs if self.original_of(run) is run]
        self.unfinished = [run for run in self.distinct if run.status != "finished"]

        self._validation_digests: dict[tuple[str, int], str] = {}
        finished = [run for run in self.distinct if run.status == "finished"]
        self.settings = [Setting(seeds, self._shared_values(seeds)) for seeds in seeds_by_setting(finished)]
        groups = grouped(self.settings, self._terms)
        self.contests = [Contest.of(rivals, group) for group, rivals in enumerate(groups, start=1)]

    @property
    def keys(self) -> list[str]:
        """What tells settings apart."""
        return [key for key in self.values if key != "seed"]

    def values_of(self, run: RunFolder) -> dict[str, str]:
        return self._values_at[run.path]

    def original_of(self, run: RunFolder) -> RunFolder:
        return self._originals[run.identity]

    def _shared_values(self, seeds: list[Seed]) -> dict[str, str]:
        folds = seeds[0].runs
        values = {key: self.values_of(folds[0])[key] for key in self.keys}
        return values | {"split.fold": f"{len(folds)} pooled"} if len(folds) > 1 else values

    def _terms(self, setting: Setting) -> tuple[str, frozenset[str]]:
        return setting.monitor, frozenset(map(self._validation_digest, setting.seeds[0].runs))

    def _validation_digest(self, run: RunFolder) -> str:
        """Of the images' content. The same samples give other validation images with `cv` than without."""
        if not (figures := run.metrics["val"]):
            return run.job.images
        key = run.job.images, figures["live_images"] + figures["spoof_images"]
        if key not in self._validation_digests:
            samples, scores = run.samples(), run.scores()
            validated = samples[samples.path.isin(scores.path[scores.split == "val"])]
            self._validation_digests[key] = digest(
                sorted(validated[["pixel_digest", "is_bonafide"]].to_numpy().tolist())
            )
        return self._validation_digests[key]


def _cost(setting: Setting) -> tuple[float, float]:
    return cost({name: setting.mean("val", name) for name in (setting.monitor, "loss")}, setting.monitor)
