"""Rehearse a hybrid test, run it, and write it out with its report."""

import math
import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from swaylab.base import atomic, overwriting
from swaylab.base.errors import InputError, Notice, blamed_on
from swaylab.base.precision import float64
from swaylab.hybrid import rehearsal
from swaylab.hybrid.history_file import FILES, HistoryFile
from swaylab.hybrid.integrated import integrated
from swaylab.hybrid.interlocks import Interlocks
from swaylab.hybrid.laboratory import Callback, CallbackLaboratory, Laboratory, VirtualLaboratory
from swaylab.hybrid.loop import run_loop, run_virtual
from swaylab.hybrid.openfresco.client import RemoteLaboratory
from swaylab.hybrid.openfresco.wire import Address
from swaylab.hybrid.outcome import Outcome
from swaylab.hybrid.partition import Partition, Reference
from swaylab.hybrid.settings import Setup
from swaylab.hybrid.shaking import Shaking
from swaylab.hybrid.substructure import NumericalSubstructure
from swaylab.jobs.results import write_results
from swaylab.methods.surrogates.base import Surrogate
from swaylab.models.base import Fit, Model
from swaylab.records.channels import RecordOptions
from swaylab.records.preparing import prepare
from swaylab.records.reading import read
from swaylab.records.record import Record
from swaylab.report.hybrid_page import hybrid_page
from swaylab.study.hybrid import ground_channel, read_hybrid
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
    output: PathLike | None = None,
    warn: Callable[[Notice], None] = lambda warning: None,
) -> Outcome:
    """Run a test in the study's virtual laboratory, or in the one to `connect` to.

    That is an address, or a function from a displacement and its time to the force (or to the measured
    displacement and the force), in SI at laboratory scale. A trip is returned, as `history.trip`, not raised.
    `warn` hears of each warning as it arises: the rehearsal's come before anything moves.

    >>> outcome = swaylab.hybrid_test("hybrid.toml", "motion.csv")
    >>> outcome.stop is None
    True
    """
    address = Address.parse(connect) if isinstance(connect, str) else None
    _check_options(feedback, scale, surrogate is not None, address)
    folder = None if output is None else Path(output)
    if folder:
        files = [Path(given) for given in (study, motion, surrogate) if isinstance(given, str | os.PathLike)]
        overwriting.refuse_inputs([folder / name for name in FILES], files)
        # An earlier test's files are set aside, so no change to them is lost.
        overwriting.refuse_other_results("hybrid", folder, FILES, edits=True)
        atomic.make_folder(folder)
    setup, partition, written = _opened(study, bool(address), needs_structure=surrogate is None)
    options, channels = written.options if written else RecordOptions(), ground_channel(written)
    record = prepare(
        motion if isinstance(motion, Record) else read(motion), channels, options, inputs_only=True
    )
    shaking = Shaking.of(record[next(iter(channels))], setup.loop.dt, options.interpolation).scaled(scale)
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
    interlocks, warnings = _rehearse(setup, substructure, model, reference, real=connect is not None)
    warnings = [*record.warnings, *warnings]
    for warning in warnings:
        warn(warning)

    def laboratory() -> Laboratory:
        if address:
            return RemoteLaboratory(address, setup.link, setup.loop.dt)
        if callable(connect):
            return CallbackLaboratory(connect)
        return VirtualLaboratory(setup.specimen, setup.actuator, setup.loop.dt)

    with closing(HistoryFile(folder or Path(), substructure.places)) as file:
        record_row = file if folder else lambda row: None
        history = run_loop(
            setup, substructure, laboratory, interlocks, record=record_row, paced=bool(address)
        )
    if history.late_steps:
        message = (
            f"{history.late_steps} of {history.steps} steps were late, so the test was slower than real time"
        )
        warnings.append(Notice("late-steps", message))
        warn(warnings[-1])
    where = str(address) if address else "a Python callback" if connect else "the virtual laboratory"
    outcome = Outcome(setup, substructure.label, where, history, reference, warnings, substructure.places)
    if folder and not (history.trip and history.trip.cause == "disk"):
        page = hybrid_page(outcome, f"Hybrid test: {Path(record.name).name}")
        with atomic.staged(folder) as stage:
            write_results(stage, outcome.to_json(), page)
    return outcome


def _check_options(feedback: str, scale: float, has_surrogate: bool, address: Address | None) -> None:
    if not math.isfinite(scale):
        raise InputError(f"the scale must be a finite number, not {scale}")
    if feedback != "closed":
        # Imported only here, since training's libraries take long to load.
        from swaylab.methods.papers.deep_lstm import check_feedback

        check_feedback(feedback, has_surrogate, connected=bool(address))


def _opened(
    given: PathLike | Setup, remote: bool, needs_structure: bool
) -> tuple[Setup, Partition | None, Study | None]:
    def checked(setup: Setup) -> tuple[Setup, Partition | None]:
        if remote:
            setup.require_ready_to_connect()
        return setup, Partition.of(setup) if setup.structure or needs_structure else None

    if isinstance(given, Setup):
        return *checked(given), None
    study = read_study(Path(given))
    with blamed_on(study.path):
        return *checked(read_hybrid(study)), study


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
) -> tuple[Interlocks, list[Notice]]:
    ideal = run_virtual(model.training_setup(setup) if model else setup.idealised(), substructure)
    expected = rehearsal.expected_travel(setup, len(substructure.drive), ideal, reference)
    warnings = list(rehearsal.limits_passed(setup, ideal))
    if real and not warnings:
        warnings += rehearsal.virtual_trip(setup, substructure, expected)
    if reference:
        warnings += rehearsal.own_error(setup, ideal, reference, integrated=model is None)
    if model:
        warnings += model.beyond_training(ideal)
    return Interlocks(setup.actuator, setup.loop, expected), warnings
