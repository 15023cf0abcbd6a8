"""Where a fit begins, found from the records alone.

For each kind of structure, a function `(error, problem, random) -> Start`. `error` is the misfit of the
study's structure over all the training records.
"""

from swaylab.methods.grey_box.starts import beam, component, modal, stories

STARTS = {
    "oscillator": stories.start,
    "shear-building": stories.start,
    "component": component.start,
    "beam": beam.start,
    "modal": modal.start,
}
