"""Rehearse a hybrid test, run it, and write it out with its report."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import cast

import numpy as np

from swaylab.base import atomic, overwriting, seals
from swaylab.base.errors import InputError, Notice, RunError, blamed_on
from swaylab.base.precision import float64
from swaylab.hybrid import rehearsal
from swaylab.hybrid.history_file import FILES, LEARNED, HistoryFile, headings
from swaylab.hybrid.integrated import integrated
from swaylab.hybrid.interlocks import Interlocks
from swaylab.hybrid.laboratory import Callback, CallbackLaboratory, Laboratory, VirtualLaboratory
from swaylab.hybrid.learner import Learner
from swaylab.hybrid.loop import History, run_loop, run_unattended
from swaylab.hybrid.openfresco.client import RemoteLaboratory
from swaylab.hybrid.openfresco.wire import Address
from swaylab.hybrid.outcome import VIRTUAL, Outcome
from swaylab.hybrid.partition import Partition, Reference
from swaylab.hybrid.settings import Setup
from swaylab.hybrid.shaking import Shaking
from swaylab.hybrid.substructure import NumericalSubstructure
from swaylab.jobs.results import write_results
from swaylab.methods.surrogates.base import Surrogate, sole_specimen
from swaylab.models.base import Fit, Model
from swaylab.records.channels import Channels, RecordOptions
from swaylab.records.preparing import prepare
from swaylab.records.reading import read
from swaylab.records.record import Record
from swaylab.report.hybrid_page import hybrid_page
from swaylab.study import saving
from swaylab.study.hybrid import ground_channels, read_hybrid, specimen_files
from swaylab.study.loading import as_model
from swaylab.study.study import Study, read_study

PathLike = str | os.PathLike[str]


@float64
def hybrid_test(
    study: PathLike | Setup,
    motion: PathLike | Record,
    *,
    surrogate: PathLike | Model | Fit | None = None,
    feedback: str = "closed",
    scale: float = 1.0,
    connect: str | Callback | None = None,
    ignore_rehearsal: bool = False,
    channels: Channels | None = None,
    output: PathLike | None = None,
    warn: Callable[[Notice], None] = lambda warning: None,
) -> Outcome:
    """Run a test in the study's virtual laboratory, or in the one to `connect` to.

    That is an address, or a function from a displacement and its time to the force (or to the measured
    displacement and the force), in SI at laboratory scale. With several specimens those are arrays.
    A trip is returned, as `history.trip`, not raised. `warn` hears of each warning as it arises: the
    rehearsal's come before anything moves. If the rehearsal passes a limit or trips, `RunError` is raised and
    no address is connected to, unless you `ignore_rehearsal`. `channels` name the ground's, in place of a
    study's.

    >>> outcome = swaylab.hybrid_test("hybrid.toml", "motion.csv")
    >>> outcome.stop is None
    True
    """
    address = Address.parse(connect) if isinstance(connect, str) else None
    _check_options(feedback, scale, surrogate is not None, address)
    written = None if isinstance(study, Setup) else read_study(Path(study))
    with blamed_on(written.path) if written else nullcontext():
        setup = study if isinstance(study, Setup) else read_hybrid(cast(Study, written))
        if address:
            setup.require_ready_to_connect()
        if surrogate is not None:
            sole_specimen(setup)
        ground = _ground(setup, channels or (written.channels if written else {}), one=surrogate is not None)
        partition = Partition.of(setup, ground) if setup.structure or surrogate is None else None
    folder = None if output is None else Path(output)
    inputs = [Path(given) for given in (study, motion, surrogate) if isinstance(given, str | os.PathLike)]
    files = _claimed(folder, setup, inputs + (specimen_files(written) if written else [])) if folder else ()
    options = written.options if written else RecordOptions()
    record = prepare(
        motion if isinstance(motion, Record) else read(motion), ground, options, inputs_only=True
    )
    components = [Shaking.of(record[name], setup.loop.dt, options.interpolation) for name in ground]
    shaking = Shaking.together(components).scaled(scale)
    model = None if surrogate is None else _surrogate(surrogate, setup)

    reference = partition.reference(shaking) if partition else None
    if model and feedback != "closed":
        from swaylab.methods.papers.deep_lstm import leaky_substructure

        substructure = leaky_substructure(model, shaking, feedback, reference)
    elif model:
        substructure = model.substructure(shaking)
    else:
        assert partition
        substructure = integrated(partition, shaking, setup.loop.spectral_radius)
    expected, warnings = _rehearse(setup, substructure, model, reference, real=connect is not None)
    warnings = [*record.warnings, *warnings]
    for warning in warnings:
        warn(warning)
    limits = [warning.message for warning in warnings if warning.code == "limit"]
    if address and limits and not ignore_rehearsal:
        raise RunError(f"nothing was sent: {limits[0]}. To connect regardless, add --ignore-rehearsal")

    def laboratory() -> Laboratory:
        if address:
            return RemoteLaboratory(address, setup.link, setup.loop.dt, len(setup.specimens))
        return CallbackLaboratory(connect) if callable(connect) else VirtualLaboratory(setup)

    with closing(HistoryFile(folder or Path(), headings(setup, substructure.places), files)) as file:
        history = run_loop(
            setup,
            substructure,
            laboratory,
            Interlocks(setup, expected),
            learner=Learner.of(setup, expected),
            record=file if folder else lambda row: None,
            paced=bool(address),
        )
    for warning in _after(history):
        warnings.append(warning)
        warn(warning)
    where = str(address) if address else "a Python callback" if connect else VIRTUAL
    learned = _learned_reference(partition, shaking, history)
    outcome = Outcome(
        setup, substructure.label, where, history, reference, warnings, substructure.places, learned
    )
    if folder and not (history.trip and history.trip.cause == "disk"):
        page = hybrid_page(outcome, f"Hybrid test: {Path(record.name).name}")
        with atomic.staged(folder) as stage:
            if outcome.learned:
                saving.write(outcome.learned, stage / LEARNED)
            write_results(stage, outcome.to_json(), page)
    return outcome


def _check_options(feedback: str, scale: float, has_surrogate: bool, address: Address | None) -> None:
    if not math.isfinite(scale):
        raise InputError(f"the scale must be a finite number, not {scale}")
    if feedback != "closed":
        # Imported only here, since training's libraries take long to load.
        from swaylab.methods.papers.deep_lstm import check_feedback

        check_feedback(feedback, has_surrogate, connected=bool(address))


def _ground(setup: Setup, channels: Channels, one: bool) -> Channels:
    """The channels that shake the structure. A surrogate takes only `one`."""
    driving = {name: c for name, c in channels.items() if c.at == "ground" and c.role != "reference"}
    ground = ground_channels(driving or (setup.structure.default_inputs() if setup.structure else {}))
    return dict([next(iter(ground.items()))]) if one else ground


def _claimed(folder: Path, setup: Setup, inputs: Sequence[Path]) -> Sequence[str]:
    """The files of an earlier test, which are set aside, so that no change to them is lost."""
    earlier = LEARNED in seals.sealed(folder / "report.html")
    files = (*FILES, LEARNED) if setup.updating or earlier else FILES
    overwriting.refuse_inputs([folder / name for name in files], inputs)
    overwriting.refuse_other_results("hybrid", folder, files, edits=True)
    atomic.make_folder(folder)
    return files


def _surrogate(given: PathLike | Model | Fit, setup: Setup) -> Surrogate:
    model, name = as_model(given), "the model" if isinstance(given, Model | Fit) else given
    if not isinstance(model, Surrogate):
        raise InputError(f'{name} is not a surrogate; fit one with [method] name = "hybrid-surrogate"')
    if difference := model.difference_from(setup):
        raise InputError(f"{name} was trained for {difference}; train it again on this study")
    return model


def _rehearse(
    setup: Setup,
    substructure: NumericalSubstructure,
    model: Surrogate | None,
    reference: Reference | None,
    real: bool,
) -> tuple[np.ndarray, list[Notice]]:
    """The displacement to expect of each specimen, and the warnings."""
    ideal = run_unattended(model.training_setup(setup) if model else setup.idealised(), substructure)
    expected = rehearsal.expected_travel(setup, len(substructure.drive), ideal, reference)
    warnings = list(rehearsal.limits_passed(setup, ideal))
    if real and not warnings:
        warnings += rehearsal.virtual_trip(setup, substructure, expected)
    warnings += rehearsal.idle_specimens(setup, ideal)
    if reference:
        warnings += rehearsal.own_error(setup, ideal, reference, integrated=model is None)
    if model:
        warnings += model.beyond_training(ideal)
    return expected, warnings


def _after(history: History) -> Iterator[Notice]:
    if late := history.late_steps:
        yield Notice(
            "late-steps", f"{late} of {history.steps} steps were late, so the test was slower than real time"
        )
    if history.learning:
        yield from history.learning.warnings()


def _learned_reference(partition: Partition | None, shaking: Shaking, history: History) -> Reference | None:
    if not (partition and history.learning and history.learning.updates):
        return None
    try:
        return partition.reference(shaking.first(history.steps), history.learning.specimen)
    except (RunError, InputError):
        # The test has been run, and its results must be written whatever becomes of this check.
        return None
