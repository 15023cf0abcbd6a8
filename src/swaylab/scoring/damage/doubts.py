"""What a comparison of two fits must warn of."""

from collections.abc import Iterator, Sequence

from swaylab.base.errors import Notice, listed
from swaylab.models.structural import StructuralModel
from swaylab.models.structural.uncertainty import PER_MISFIT
from swaylab.records.channels import outputs
from swaylab.scoring.changes import ModeChange
from swaylab.scoring.damage.parameters import Changes
from swaylab.scoring.damage.sharing import bends
from swaylab.scoring.damage.stories import stories_of

# A fit is poor past this share of the signals in coloured residuals, and a joint one past this misfit.
POOR, POOR_JOINT = 0.1, 9.0


def doubts(
    old: StructuralModel, new: StructuralModel, found: Changes, modes: Sequence[ModeChange]
) -> list[Notice]:
    open_questions = {
        "one of the fits does not fix {}, so the change has no interval and shows nothing": [
            name for name, change in found.changes.items() if change.low is None
        ],
        "no change can be given for {}: zero before, or not the same parameter in both models": found.unlike,
        "no like mode is in the other model for {}": [
            f"{mode.frequency_hz.value:.3g} Hz {when}"
            for when, model in (("before", old), ("after", new))
            for number, mode in enumerate(model.modes, 1)
            if mode.observed and number not in {getattr(pair, when) for pair in modes}
        ],
    }
    messages = [text.format(listed(names, 12)) for text, names in open_questions.items() if names]
    if old.per_unit_mass:
        messages.append("no mass is known, so the changes hold only if the lowest mass stayed the same")
    warnings = [*_stiffened(old, found), *_poor_fits(old, new, found)]
    return warnings + [Notice("not-identifiable", message) for message in messages]


def _stiffened(model: StructuralModel, found: Changes) -> Iterator[Notice]:
    """A fit that may not change the damping mimics a change of it by moving stiffness between stories."""
    stories = [name for names in stories_of(model).values() for name in names]
    stiffer = [name for name in stories if name in found.changes and (found.changes[name].low or 0) > 0.01]
    if stiffer and not model.structure.parameters("damping").keys().isdisjoint(found.held):
        yield Notice(
            "poor-fit",
            f"{', '.join(stiffer)} rose while the damping was held; unless the structure was strengthened, "
            "its damping changed too and these changes are wrong: add the damping to refit, and fit again",
        )


def _poor_fits(old: StructuralModel, new: StructuralModel, found: Changes) -> Iterator[Notice]:
    if not stories_of(old):
        return
    for when, model, error in zip(("before", "after"), (old, new), found.form_errors, strict=True):
        if (share := error / PER_MISFIT) > POOR:
            yield Notice(
                "poor-fit",
                f"the fit {when} misses {share:.0%} of the signals beyond their noise, so the stiffnesses' "
                "intervals are widened; see its warnings for a better form",
            )
        elif model.estimates and outputs(model.channels) and not error:
            yield Notice(
                "model-form",
                f"the intervals of the fit {when} count sensor noise alone, so another form of damping or a "
                "sensor's error can get a star; fit it again with this release's grey-box",
            )
    if found.misfit is not None and found.misfit > POOR_JOINT:
        yield Notice(
            "poor-fit",
            "softer or stiffer stories do not explain how the two fits differ, so the intervals are widened "
            f"{found.misfit**0.5:.0f} times; check that the masses and the sensors stayed the same",
        )
    if found.misfit is None and bends(old) and found.changes:
        yield Notice(
            "not-identifiable",
            "the two fits could not be made with masses and form in common, as when their total masses "
            "differ, so each brings its own errors and the intervals are wide",
        )
