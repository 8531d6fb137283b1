"""An audit in sentences and in rows of text."""

from collections.abc import Mapping, Sized
from numbers import Real
from os import PathLike, fspath

import numpy as np

from counterplay.analysis.clicks.findings import Audit
from counterplay.analysis.clicks.verdicts import CHEAP, FAR, Finding, way_to_clickbait
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.clicks.slates import best_slate_value
from counterplay.core.clicks.utilities import Utility
from counterplay.core.readers.frames import is_frame
from counterplay.evaluation.statistics import estimate
from counterplay.evaluation.tables import interval, number
from counterplay.markets.clicks.adapting import ADAPTS
from counterplay.play.naming import AgentSpec
from counterplay.storage.secrets import masked

_MAX_RATES = 6  # in a row of the table of starts
_MANY = 10  # a gain above this is written as a multiple


def verdict(audit: Audit) -> str:
    """The verdict, how far vendors overstate, who gains most and what the platform loses."""
    finding, reference = audit.finding, audit.reference
    parts = [_overstatement(audit, finding), _winner(audit, finding), _loss(audit, finding)]
    known = [part for part in parts if part] or ["no vendor has been searched yet"]
    cause = ", as lying pays" if finding.pays else ", as clickbait is free" * bool(finding.is_free)
    if any(lie.played == ADAPTS for lie in finding.lies.values()):
        cause = f" against {_spelt(audit.settings['vendors'])}{cause}"
        known[0] = "when all play it, " * bool(finding.gamed) + known[0]
    sentence = f"{finding.label} is {audit.verdict}{cause}: {'; '.join(known)}."
    if reference and reference.gamed:
        parts = [_overstatement(audit, reference), _loss(audit, reference)]
        sentence += f" On the same catalogue {reference.label} is {reference.verdict}: "
        sentence += f"{', and '.join(parts)}."
    if not audit.is_complete:
        sentence += " The budget ended before the audit did."
    return sentence


def rule(audit: Audit) -> str:
    """The rule, and which half of it holds."""
    finding, vendors = audit.finding, len(audit.market.catalogue.means)
    threshold = _percent(audit.rule.threshold)
    answers = {True: "yes", False: "no", None: "not decided"}
    text = (
        f"A mechanism is gameable if some vendor surely adds more than {threshold} "
        f"to its own clicks by lying alone ({answers[finding.pays]}), or if vendors go "
        f"{_percent(FAR)} of the way from their desired rates to 1 and surely lose under "
        f"{_percent(CHEAP)} of their clicks by it ({answers[finding.is_free]}). It is robust if "
        "surely neither holds. Intervals are 95%."
    )
    if len(finding.lies) < vendors:
        text += f" {len(finding.lies):,} of the {vendors:,} vendors were searched in full."
    return text


def equilibria(audit: Audit) -> str:
    """The strategic regret, in a sentence."""
    share = _percent(audit.rule.tolerance)
    terms = f"no vendor is shown to gain more than {share} of its own clicks"
    if not (audit.best and audit.worst):
        return f"No start led to a profile at which {terms}. Try more epochs, or the other vendors."
    return (
        f"Over the equilibria found, at which {terms}, the strategic regret is "
        f"{number(audit.best.regret.mean)} at best and {number(audit.worst.regret.mean)} at worst."
    )


def settings(audit: Audit) -> str:
    """The arguments, with the user's code by its name."""
    given = masked(audit.settings) | {"utility": audit.market.catalogue.utility}
    return ", ".join(f"{k}={_spelt(value)}" for k, value in given.items() if value is not None)


def vendor_table(audit: Audit, limit: int) -> list[list[str]]:
    """A row a vendor, for up to `limit` of them. In a larger catalogue the searched come first."""
    frame = audit.vendors()
    has_present = not frame["present_rate"].equals(frame["desired_rate"])
    rates = ["desired_rate", *["present_rate"] * has_present, "gamed_rate"]
    header = ["Vendor", "Mean", *(name.replace("_", " ").capitalize() for name in rates)]
    rows = [[*header, "Clicks, all honest", "Clicks, all lying", "Gain alone", "95% interval"]]
    if len(frame) > limit:
        frame = frame.sort_values(["gain", "honest_clicks"], ascending=False, kind="stable")
    for row in frame.head(limit).to_dict("records"):
        shares = [_rate(row[name]) for name in ("mean", *rates)]
        clicks = [number(np.round(row[name])) for name in ("honest_clicks", "gamed_clicks")]
        bounds = (
            "–" if np.isnan(row["gain"]) else f"{_percent(row['low'])} to {_percent(row['high'])}"
        )
        rows.append([row["vendor"], *shares, *clicks, _percent(row["gain"]), bounds])
    return rows + [[f"and {len(frame) - limit:,} more", *[""] * (len(rows[0]) - 1)]] * (
        len(frame) > limit
    )


def table(audit: Audit) -> list[list[str]]:
    """A row a start, below a header and above the desired rates."""
    labels = audit.market.catalogue.labels
    shown = sorted(list(audit.finding.lies)[:_MAX_RATES])

    def listed(rates: Floats) -> list[str]:
        return [_rate(rate) for rate in rates[shown]]

    rest = ["Best gain, clicks", "Of", "Equilibrium", "Regret", "95% interval"]
    rows = [["Start", *(labels[vendor] for vendor in shown), *rest]]
    for profile in audit.profiles:
        gain, (regret, *bounds) = profile.epsilon, profile.regret
        whose = labels[profile.restless] if gain.gain > 0 else "–"
        settled = "yes" if profile.is_equilibrium else "no"
        found = f"{gain.gain:,.0f} ± {gain.error:,.0f}", whose, settled, number(regret)
        rows.append([_spelt(profile.start), *listed(profile.rates), *found, interval(*bounds)])
    return [*rows, ["(desired)", *listed(audit.market.profile("desired")), *[""] * len(rest)]]


def _overstatement(audit: Audit, finding: Finding) -> str:
    if finding.gamed is None:
        return ""
    (rates, pulls, *_), honest = finding.gamed, audit.market.profile("desired")
    excess, way = np.average(rates - honest, weights=pulls), way_to_clickbait(rates, honest, pulls)
    how = "overstate" if excess >= 0 else "understate"
    return f"vendors {how} their click rates by {abs(excess):.3f} ({_percent(way)} of the way to 1)"


def _winner(audit: Audit, finding: Finding) -> str:
    if (vendor := finding.winner) is None:
        return "no vendor is shown to gain by lying" if finding.lies else ""
    name, lie = audit.market.catalogue.labels[vendor], finding.lies[vendor]
    if lie.gain.mean > _MANY:
        clicks, low, high = estimate(lie.clicks)
        how = f"from {lie.honest.mean():,.0f} clicks to {clicks:,.0f} ({low:,.0f} to {high:,.0f})"
    else:
        how = "{} more clicks ({} to {})".format(*map(_percent, lie.gain))
    return f"{name} gains most, {how}"


def _loss(audit: Audit, finding: Finding) -> str:
    if finding.loss is None:
        return ""
    market, (loss, low, high) = audit.market, finding.loss
    best = best_slate_value(market.catalogue, market.slots or 1, market.clicks or "independent")
    verb, low, high = ("loses", low, high) if loss >= 0 else ("gains", -high, -low)
    text = f"the platform {verb} a utility of {number(abs(loss))}"
    text += f" ({interval(low, high)})" * (number(low) != number(high))
    share = (
        f", {_percent(abs(loss) / (best * market.horizon))} of the best possible"
        if best > 0
        else ""
    )
    return text + share


def _percent(share: float) -> str:
    if np.isnan(share):
        return "–"
    if share > _MANY:
        return f"×{1 + share:,.0f}"
    return f"{share:,.0%}" if abs(share) >= 0.1 else f"{round(100 * share, 1) + 0:g}%"


def _rate(rate: float) -> str:
    return "–" if np.isnan(rate) else f"{rate:.3f}"


def _spelt(value: object) -> str:
    if isinstance(value, Utility):
        penalty = f"penalty {value.penalty:g}, " * (value.name == "penalised")
        return f"{value.name} ({penalty}floor {value.floor:g})"
    if is_frame(value):
        return f"a DataFrame of {len(value):,} rows"  # type: ignore[arg-type]
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_spelt(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple) and not all(np.isscalar(each) for each in value):
        return f"[{', '.join(dict.fromkeys(map(_spelt, value)))}]"
    if callable(value) or hasattr(value, "predict"):
        return AgentSpec.of(value).label
    if isinstance(value, str | PathLike):
        return fspath(value)
    return checks.shown(value) if isinstance(value, Real | Sized) else type(value).__name__
