"""Which setting to take, or that several tie. The console and the page say it in the same words."""

import math
import re
from dataclasses import dataclass, field

from fld.errors import listing
from fld.metrics.figures import Split
from fld.reporting.target import target_line
from fld.reporting.wording import counted, figure_text, number, percent, setting_label, short_name, threshold_text
from fld.runs.grouping import Setting
from fld.runs.ranking import Contest, Ranking


@dataclass
class Verdict:
    """A headline, its reasons, and the facts about the setting that it names."""

    headline: str
    detail: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    setting: Setting | None = None


def verdicts(ranking: Ranking) -> list[Verdict]:
    contests = ranking.contests
    if not contests:
        return [Verdict("No job has finished")]
    if len(contests) == 1:
        return [_verdict(contests[0])]
    # A setting that is alone on its images needs no verdict, but its target still needs an answer.
    alone = [contest.best for contest in contests if len(contest.settings) == 1]
    targets = {f"Target, {setting_label(setting)}": line for setting in alone if (line := target_line(setting))}
    if len(alone) == len(contests):
        return [Verdict(f"The {len(alone)} settings are not ranked against each other", _why_apart(ranking), targets)]
    found = [Verdict(f"The settings are ranked in {len(contests)} separate groups", _why_apart(ranking), targets)]
    for contest in contests:
        if len(contest.settings) > 1:
            found.append(_verdict(contest))
            found[-1].headline = f"Group {contest.best.group}: {found[-1].headline}"
    return found


def _verdict(contest: Contest) -> Verdict:
    best, ranked, tied = contest.best, contest.ranked, contest.tied
    name, rate = _name(contest), short_name(best.monitor)
    if len(contest.settings) == 1:
        return Verdict(name, "", _facts(best), best)
    if len(ranked) < 2:
        targets = {f"Target, {setting_label(each)}": line for each in contest.settings if (line := target_line(each))}
        reason = f"These {len(contest.settings)} settings have no validation {rate} to compare"
        advice = "Test figures never rank: choose a split that validates on both classes, such as split=subject."
        return Verdict("No setting is chosen", f"{reason}. {advice}", targets)
    if not tied:
        detail = f"Its validation {rate} beats {_others(len(ranked) - 1)} beyond noise."
        return Verdict(f"Take {name}", detail, _facts(best), best)

    how_many = f"{len(tied)} of {len(ranked)}"
    if len(tied) == len(ranked):
        how_many = "Both" if len(tied) == 2 else f"All {len(tied)}"
    sentences = [f"Validation cannot tell {_others(len(tied) - 1)} from rank 1.", _tie_break(contest)]
    if behind := len(ranked) - len(tied):
        sentences.append(f"It beats the remaining {behind} beyond noise.")
    return Verdict(f"{how_many} settings tie on validation {rate}", " ".join(sentences), _facts(best), best)


def _name(contest: Contest) -> str:
    """Of the best setting, without what its rivals share. A swept key stays, since it tells the groups apart."""
    best = contest.best
    shared = [key for key in best.values if len({setting.values[key] for setting in contest.settings}) == 1]
    return setting_label(best, without=set(shared) - set(best.run.job.swept))


def _others(count: int) -> str:
    return counted(count, "other setting")


def _tie_break(contest: Contest) -> str:
    best = contest.best
    advice, rate = f"If you need one, take {_name(contest)}", short_name(best.monitor)
    equals = contest.equals_of(best)
    if len(equals) == 1:
        return f"{advice}, whose {rate} is best."
    if equals[1].rank == best.rank:
        return f"{advice}, which merely comes first: its {rate} and loss equal the next one's."
    loss = number(best.mean("val", "loss"), "loss")
    return f"{advice}: of the {len(equals)} with the same {rate}, it has the lowest loss, {loss}."


def _facts(setting: Setting) -> dict[str, str]:
    run, jobs = setting.run, len(setting.runs)
    threshold = threshold_text(run.metrics["threshold"])
    caveat = run.metrics.get("threshold_caveat")
    is_pooled = len(setting.seeds[0].runs) > 1
    facts = {
        "Validation": _figures(setting, "val", [setting.monitor]),
        "Test, not for choosing": _figures(setting, "test", ["ace", "bpcer", "apcer"]),
        "Target": target_line(setting),
        "Threshold": f"{threshold}: a print that scores at least this is accepted" + (f"; {caveat}" if caveat else ""),
        "Run folder": str(run.path) + (f" (the first of its {jobs} jobs)" if jobs > 1 else ""),
        "To repeat": re.sub(r" split\.fold=\d+", "", run.job.repeat) if is_pooled else run.job.repeat,
    }
    return {title: text for title, text in facts.items() if text}


def _figures(setting: Setting, split: Split, rates: list[str]) -> str:
    parts = [figure_text(setting, split, rate) for rate in rates if not math.isnan(setting.mean(split, rate))]
    if not parts:
        return ""
    images = setting.mean(split, "live_images") + setting.mean(split, "spoof_images")
    text = f"{', '.join(parts)}, on {counted(round(images), 'image')}"
    if (folds := len(setting.seeds[0].runs)) > 1:
        text += f" of {folds} pooled folds"
    if len(setting.seeds) > 1:
        text += f"; mean of {len(setting.seeds)} seeds"
    refused = percent(setting.guard_refused(split))
    return f"{text}; in use, the guard would refuse {refused}%" if refused else text


def _why_apart(ranking: Ranking) -> str:
    leaders = [contest.best for contest in ranking.contests]
    reasons = []
    if len(monitors := {setting.monitor for setting in leaders}) > 1:
        reasons.append(f"They monitor different figures ({listing(sorted(monitors))}): give them one monitor=.")
    folds = {setting.run.config.get("cv") or 0 for setting in leaders}
    if 0 in folds and len(folds) > 1:
        reasons.append(
            "With cv every training image validates, and without it only a share. "
            f"To compare them, give them all cv={max(folds)}."
        )
    if len({len(setting.seeds[0].runs) for setting in leaders}) > 1:
        reasons.append("They pool different folds: give them one split, and run the command again to finish them all.")
    about_images = [key for key in ranking.keys if key.partition(".")[0] in ("data", "split", "image_set")]
    if differing := [key for key in about_images if len({setting.values[key] for setting in leaders}) > 1]:
        reasons.append(
            f"Their images differ with {listing(differing)}. To choose a setting, sweep it with these fixed."
        )
    return (
        " ".join(reasons) or "Their validation images differ. To compare them, give them the same data, split and cv."
    )
