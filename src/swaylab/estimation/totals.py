"""Estimates that are sums of others, such as the whole mass of a truck."""

import numpy as np

from swaylab.estimation.results import Z95, Estimate, Estimates
from swaylab.estimation.unknowns import of_record
from swaylab.mechanics.structures.base import Structure


def with_totals(found: Estimates, structure: Structure, records: int) -> Estimates:
    """`found` and each record's totals. A sum may be well fixed although its terms are not."""
    if not structure.totals():
        return found
    parameters, entries, rows = structure.parameters(), dict(found), list(np.eye(len(found)))
    for record in range(records):
        prefix = of_record(record, "") if records > 1 else ""
        for total, terms in structure.totals().items():
            row = np.isin(list(found), [prefix + term for term in terms]).astype(float)
            if not row.any():
                continue
            value = sum(
                found[prefix + t].value if parameters[t].unknown else parameters[t].value for t in terms
            )
            half_width = Z95 * float(np.sqrt(max(row @ found.covariance @ row, 0)))
            low, high = (value - half_width, value + half_width) if half_width < value / 2 else (None, None)
            entries[prefix + total] = Estimate(value, low, high, parameters[terms[0]].unit)
            rows.append(row)
    sums = np.reshape(rows, (len(entries), len(found)))
    return Estimates(entries, sums @ found.covariance @ sums.T)
