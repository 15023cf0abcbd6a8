"""An oscillator, a shear building or a building as an OpenSeesPy script."""

import math
from collections.abc import Callable
from importlib import metadata
from typing import Any

import jinja2

from swaylab.base.errors import InputError
from swaylab.exporters import building, hysteretic
from swaylab.mechanics.damping import padded
from swaylab.mechanics.modes import undamped_modes
from swaylab.mechanics.springs import Degrading
from swaylab.mechanics.springs.friction_pendulum import FrictionPendulum
from swaylab.mechanics.structures.building import Building
from swaylab.mechanics.structures.shear_building import Stories
from swaylab.models.base import Model
from swaylab.models.structural import StructuralModel

# In the longest and in the shortest period. OpenSees integrates Bouc-Wen's z to first order only.
STEPS = (500, 100)
BOUC_WEN_STEPS = (3000, 200)
# For a spring that is purely cubic, and so has no period.
MIN_STEPS_PER_SECOND = 1000
_BOUC_WEN = ("bouc-wen", "bouc-wen-classic")

# For each law: the script's function that makes its OpenSees material, and that function's arguments.
_MATERIALS = {
    "linear": ("linear", "stiffness"),
    "friction-pendulum": ("friction_pendulum", *FrictionPendulum.model_fields),
    "cubic": ("cubic", "stiffness", "cubic_stiffness"),
    "bilinear": ("bilinear", "stiffness", "yield_force", "hardening"),
    "bouc-wen": ("bouc_wen", "stiffness", "yield_force", "hardening", "sharpness", "unloading"),
    "bouc-wen-classic": ("bouc_wen_classic", "stiffness", "alpha", "beta", "gamma", "sharpness"),
    "menegotto-pinto": ("menegotto_pinto", "stiffness", "yield_force", "hardening", "r0", "cr1", "cr2"),
    "degrading": ("degrading", *hysteretic.KEYS),
}


def script(model: Model, source: str) -> str:
    """The script's text. `source` names the model in a comment."""
    if not isinstance(model, StructuralModel):
        raise InputError(f"a {model.kind} model has no masses and springs to export; fit one with grey-box")
    structure = model.structure
    if not isinstance(structure, Stories | Building):
        raise InputError(
            f"a structure of kind {structure.kind} cannot be exported; "
            "fit a building, a shear-building or an oscillator"
        )
    model.require_absolute("an export")
    for prefix, spring in structure.springs().items():
        if spring.name not in _MATERIALS:
            raise InputError(
                f"{prefix}spring: OpenSees has no equivalent of the {spring.name} law; "
                f"fit one of {', '.join(_MATERIALS)}"
            )
        if isinstance(spring, Degrading):
            hysteretic.require_match(spring, prefix)

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("swaylab", "exporters"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(number=_number, remark=_remarks(model))
    laws = {spring.name for spring in structure.springs().values()}
    if isinstance(structure, Building):
        template, terms = "building.py.jinja", {"dense": True, **building.terms(structure)}
        laws |= {"linear"} if "twist" in structure.directions else set()
    else:
        template, terms = "opensees.py.jinja", _chain(structure)
    return environment.get_template(template).render(
        # Escaped, so that a line break in a file's name cannot end the comment.
        source=ascii(source),
        version=metadata.version("swaylab"),
        structure=structure,
        material_of=_material,
        laws=laws,
        slides="friction-pendulum" in laws,
        origin="0.0, 0.0" if "friction-pendulum" in laws else "0.0",
        options=model.options,
        longest_step=_longest_step(structure),
        **terms,
    )


def _chain(structure: Stories) -> dict[str, Any]:
    rayleigh = _rayleigh(structure)
    return {
        "stories": [
            (prefix, story, *_material(story.spring))
            for prefix, story in zip(structure.springs(), structure.levels, strict=True)
        ],
        "rayleigh": rayleigh,
        "ratios": structure.modal_damping and padded(structure.modal_damping, structure.dofs),
        "dense": bool(structure.modal_damping or (structure.damping_model and not rayleigh)),
        "halved": False,
        "initial": _start(structure),
    }


def _material(spring: Any) -> tuple[str, dict[str, float]]:
    function, *keys = _MATERIALS[spring.name]
    return function, {key: getattr(spring, key) for key in keys}


def _rayleigh(structure: Stories) -> tuple[Any, Any] | None:
    damping = structure.damping_model
    if damping is None or damping.kind == "modal":
        return None
    # The damping is set by the modes without gravity.
    mass, _, stiffness = structure.model_copy(update={"p_delta": False}).matrices()
    return damping.coefficients(undamped_modes(mass, stiffness)[0])


def _start(structure: Stories) -> list[list[float]]:
    """The floors' first displacements and velocities, or nothing if it starts at rest."""
    displacement, velocity = (state[:, 0] for state in structure.initial_state(1))
    return [displacement.tolist(), velocity.tolist()] if displacement.any() or velocity.any() else []


def _longest_step(structure: Stories | Building) -> float:
    smooth = any(spring.name in _BOUC_WEN for spring in structure.springs().values())
    slow, fast = (math.tau / steps for steps in (BOUC_WEN_STEPS if smooth else STEPS))
    per_second = max(MIN_STEPS_PER_SECOND, structure.rates().steps(1.0, slow, fast))
    return float(f"{1 / per_second:.2g}")


def _number(value: float) -> str:
    return repr(float(f"{value:.7g}"))


def _remarks(model: StructuralModel) -> Callable[[str], str]:
    """What to say beside a parameter, by its name: its unit, and how well the fit knows it."""
    parameters = model.structure.parameters()

    def remark(name: str) -> str:
        words = [parameters[name].unit] if name in parameters and parameters[name].unit else []
        if estimate := model.estimates.get(name):
            fixed = estimate.low is not None and estimate.high is not None
            words.append(
                f"95% interval {estimate.low:.5g} to {estimate.high:.5g}"
                if fixed
                else "NOT FIXED by the records"
            )
        return f"  # {', '.join(words)}" if words else ""

    return remark
