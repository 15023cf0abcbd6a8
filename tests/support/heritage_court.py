"""The four setups of the Heritage Court Tower, as a study that only names their columns."""

# The means of the four setups' frequencies that are listed with the data.
MAIN_HZ = [1.2265, 1.2847, 1.4505, 3.8598, 4.2583, 5.3505, 6.3925]
# By level from the top, and by the sensor's direction. The last two columns of each file are the references.
COLUMNS = [
    "x1 yb1 ya1 x2 ya2 yb2",
    *(f"x{n + 1} x{n} yb{n + 1} ya{n + 1} ya{n} yb{n} ya2 yb2" for n in (3, 5, 7)),
]


def write_study(folder, data, tables=""):
    entries = []
    for number, names in enumerate(COLUMNS, 1):
        sources = ", ".join(f'{name} = "column{column}"' for column, name in enumerate(names.split()))
        entries.append(
            f"  {{ file = '{data.resolve() / f'dherita{number}.asc'}', from = {{ {sources} }} }},\n"
        )
    path = folder / "study.toml"
    path.write_text(f'{tables}\n[records]\ndt = "0.025 s"\ntrain = [\n{"".join(entries)}]\n')
    return path
