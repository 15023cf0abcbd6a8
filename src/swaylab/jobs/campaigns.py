"""From what `modes` is given to its setups: a record, several, a folder of them, or a study."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from swaylab.base.errors import InputError, Notice, listed, suggestion
from swaylab.methods.subspace.setups.campaign import BY_STUDY, Campaign, numbered, untied
from swaylab.methods.subspace.setups.folders import recorded_together
from swaylab.records.clock import checked_step
from swaylab.records.lookup import spelt
from swaylab.records.reading import as_one, read_parts, with_step
from swaylab.records.record import Record
from swaylab.records.responses import responses

Source = str | os.PathLike[str] | Record
Span = tuple[float, float]


def campaign_of(
    source: Source | Sequence[Source],
    wanted: Sequence[str] | None,
    window: Span | None,
    dt: float | str | None,
) -> Campaign:
    sources = [source] if isinstance(source, str | os.PathLike | Record) else list(source)
    if not sources:
        raise InputError("modes needs a record; give a file, several setups or a study")
    given = [each if isinstance(each, Record) else Path(each) for each in sources]
    names = [each.name if isinstance(each, Record) else str(each) for each in given]
    step = None if dt is None else checked_step(dt, names[0])
    if studies := [each for each in given if isinstance(each, Path) and each.suffix.lower() == ".toml"]:
        if len(given) > 1:
            raise InputError(f"{studies[0]} is a study, which names its own records; give it alone")
        # A study loads JAX, which records alone do without.
        from swaylab.study.campaign import read_campaign

        return read_campaign(studies[0], wanted, window, step)
    paths = [each.resolve() for each in given if isinstance(each, Path)]
    if twice := [path for path in paths if paths.count(path) > 1]:
        raise InputError(f"{twice[0]} is given twice; give each setup once")

    wholes, notices = [], []
    for number, each in enumerate(given, 1):
        if isinstance(each, Record):
            name = each.name if names.count(each.name) == 1 else f"{each.name} {number}"
            wholes.append(with_step(replace(each, name=name), step))
            continue
        found = _recordings(each, wanted, window, step)
        wholes += found
        if found[1:]:
            message = f"{each}: {_apart(found)}, and are merged as setups through the channels of one name"
            notices.append(Notice("separate-records", message))
    if wholes[1:] and (bare := [whole for whole in wholes if whole.signals and numbered(whole)]):
        raise InputError(
            f"{bare[0].name} does not name its columns, so nothing shows which sensors stayed in place; "
            f"name them in {BY_STUDY}"
        )
    chosen = _chosen(wholes, wanted) if wanted and wholes[1:] else [wanted] * len(wholes)
    records = [responses(whole, own, window) for whole, own in zip(wholes, chosen, strict=True)]
    unused = [n for whole, used in zip(wholes, records, strict=True) for n in whole.signals if n not in used]
    return Campaign(listed(names, 3), records, list(dict.fromkeys(unused)), notices)


def _recordings(
    path: Path, wanted: Sequence[str] | None, window: Span | None, dt: float | None
) -> list[Record]:
    """The one record of a file or folder, or its setups. To name channels of the whole is to vouch for it."""
    parts = {label: with_step(part, dt) for label, part in read_parts(path).items()}
    whole = as_one(parts, path)
    if wanted and all(spelt(name, whole.signals) for name in wanted):
        return [whole]
    groups = recorded_together(parts, window)
    if len(groups) == 1:
        return [whole]
    setups = [as_one(_shortened(group), path / next(iter(group))) for group in groups]
    names = [frozenset(setup.signals) for setup in setups]
    if untied(names) or len(set(names)) == 1 or any(map(numbered, setups)):
        raise InputError(
            f"{path}: {_apart(setups)}, by their times or their motions; give setups or repeated recordings "
            "one by one, with one name for each sensor that stayed in place; if they were made together, "
            "correct any wrong clock and name the channels with --channels"
        )
    return setups


def _apart(setups: Sequence[Record]) -> str:
    return f"{listed([Path(setup.name).name for setup in setups], 6)} were not recorded together"


def _shortened(group: Mapping[str, Record]) -> dict[str, Record]:
    """A setup in a folder of its own names its channels as it would if that folder were given."""
    shared = posixpath.commonpath([posixpath.dirname(label) for label in group])
    return {posixpath.relpath(label, shared or "."): part for label, part in group.items()}


def _chosen(wholes: Sequence[Record], wanted: Sequence[str]) -> list[Sequence[str]]:
    """Of the wanted channels, those that each setup has."""
    every = dict.fromkeys(name for whole in wholes for name in whole.signals)
    for name in wanted:
        if not spelt(name, every):
            raise InputError(f"no setup has a channel {name!r}; {suggestion(name, every)}")
    # A setup with none of them is refused for the first.
    return [[name for name in wanted if spelt(name, whole.signals)] or wanted for whole in wholes]
