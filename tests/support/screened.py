"""The checks of the sensors by themselves, with no fit after them."""

import swaylab
from swaylab.estimation.problem import Problem
from swaylab.methods.screening import screen
from swaylab.records.channels import RecordOptions
from swaylab.records.lookup import resolve_quantities
from swaylab.records.preparing import prepare
from swaylab.study.roles import with_roles


def problem_of(structure, records, channels, **options):
    records = records if isinstance(records, list) else [records]
    channels = {n: c if isinstance(c, swaylab.Channel) else swaylab.Channel(**c) for n, c in channels.items()}
    channels = with_roles(resolve_quantities(channels, records[0]), structure)
    settings = RecordOptions(**options)
    train = [prepare(record, channels, settings) for record in records]
    return Problem(structure=structure, channels=channels, train=train, options=settings)


def structure_of(case):
    given = {"stories": case.stories, "mass": case.masses.tolist()}
    if case.values:
        return swaylab.ShearBuilding(**given)
    return swaylab.Building(**given, height=case.heights.tolist(), plan=case.plan)


def faults_in(structure, records, channels, **options):
    """As a set of (channel, fault)."""
    found = screen(problem_of(structure, records, channels, **options)).faults
    return {(fault.channel, fault.fault) for fault in found}
