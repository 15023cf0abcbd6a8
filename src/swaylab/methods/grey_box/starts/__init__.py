"""Where a fit begins, found from the records alone.

For each kind of structure, a function `(error, problem, random) -> Start`. `error` is the misfit of the
study's structure over all the training records.
"""

STARTS = {
    "oscillator": f"{__name__}.stories:start",
    "shear-building": f"{__name__}.stories:start",
    "component": f"{__name__}.component:start",
    "beam": f"{__name__}.beam:start",
    "modal": f"{__name__}.modal:start",
}
