"""An assessment in sentences, for a reader who is not an engineer."""

from swaylab.methods.reconstruction.assessment import Assessment
from swaylab.methods.reconstruction.results import Drift, Frequency, Softening
from swaylab.report.numbers import significant

LIMITS_OF_USE = (
    "This page does not say whether the building is safe: that takes an engineer's inspection. "
    "Accelerometers "
    "cannot see a permanent lean or settlement, or damage that leaves the building as stiff as it was."
)


def answers(found: Assessment) -> list[str]:
    worst = found.worst
    source = (
        "Sensors above and below it measured this" if worst.measured else "This is inferred between sensors"
    )
    first = (
        f"Story {worst.story} drifted most for its height: "
        f"{millimetres(worst.value)} mm along {worst.direction}, "
        f"or {percent(worst.ratio)} of its height (95% range {millimetres(worst.low)} to "
        f"{millimetres(worst.high)} mm). {source}."
    )
    others = [_worst(found, direction) for direction in found.directions if direction != worst.direction]
    more = [
        f"Along {x.direction}, story {x.story} drifted most: {millimetres(x.value)} mm, "
        f"or {percent(x.ratio)}."
        for x in others
    ]
    more += [_edge(found)] * any(drift.edge for drift in found.drifts)
    more += [f"The isolators moved {millimetres(x.value)} mm along {x.direction}." for x in found.isolators]
    limits = [_limit(found, label) for label in found.thresholds]
    return [text for text in (first, " ".join(more), " ".join(limits), _softening(found)) if text]


def millimetres(metres: float) -> str:
    return significant(1e3 * metres, 2)


def percent(ratio: float) -> str:
    return f"{significant(100 * ratio, 2)}%"


def chance(value: float) -> str:
    return "<1%" if value < 0.01 else ">99%" if value > 0.99 else f"{value:.0%}"


def _worst(found: Assessment, direction: str) -> Drift:
    return max(
        (drift for drift in found.drifts if drift.direction == direction), key=lambda drift: drift.ratio
    )


def _edge(found: Assessment) -> str:
    worst = [_worst(found, direction) for direction in found.directions]
    most = max(worst, key=lambda drift: (drift.edge or 0) / (drift.value or 1))
    return (
        f"Twist counts most along {most.direction}, where story {most.story} drifted "
        f"{millimetres(most.edge or 0)} mm at its {most.edge_side} edge, "
        f"against {millimetres(most.value)} mm at the centre."
    )


def _limit(found: Assessment, label: str) -> str:
    own = [entry for entry in found.limits if entry.limit == label]
    top = max(own, key=lambda entry: entry.chance)
    if likely := sorted({entry.story for entry in own if entry.chance >= 0.5}):
        where = f"stor{'ies' if likely[1:] else 'y'} {', '.join(map(str, likely))}"
        least = chance(min(max(x.chance for x in own if x.story == story) for story in likely))
        return (
            f"The limit of {label} was probably passed in {where} (chance "
            f"{least}{' at least' * (len(likely) > 1)})."
        )
    if top.chance < 0.01:
        return f"No story has even a 1% chance of having passed {label}."
    return (
        f"No story is likely to have passed {label}; story {top.story} has the highest chance, "
        f"{chance(top.chance)}."
    )


def _softening(found: Assessment) -> str:
    text = " ".join(map(_change, found.softening))
    if any(own.before and own.after and _fell(own.before, own.after) for own in found.softening):
        text += (
            " A lasting fall means lost stiffness, from cracking, yielding or loosened partitions; "
            "a small one often "
            "recovers in the weeks after."
        )
    return text


def _fell(before: Frequency, after: Frequency) -> bool:
    return after.high < before.low


def _change(own: Softening) -> str:
    before, during, after, start = (
        own.before,
        own.during,
        own.after,
        f"Along {own.direction}, the first frequency",
    )
    if before and after:
        change = f"from {before.value:.2f} Hz before the strong shaking to {after.value:.2f} Hz after"
        if _fell(before, after):
            return f"{start} fell by {1 - after.value / before.value:.0%}, {change}."
        return f"{start} shows no clear fall: it went {change}."
    known = [
        f"{x.value:.2f} Hz {when}"
        for when, x in (("before", before), ("during", during), ("after", after))
        if x
    ]
    if not known:
        return f"{start} could not be followed."
    return (
        f"{start} was {' and '.join(known)} the strong shaking; "
        f"the record does not show it {'after' if before else 'before'}."
    )
