"""The tables in tests/reference, and values from independent prototypes of both solvers."""

import csv
from pathlib import Path


def table(name):
    with (Path(__file__).parent / "reference" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def label(row):
    return f"{row['system']} {row['isospin']} {row['spin']}"


# Binding in MeV. A better solver may bind about 0.1 more.
PROTOTYPES = {
    ("bbqqb~", "0", "5/2"): 14.81,
    ("cqqqc~", "1/2", "5/2"): 3.07,
    ("ccqqs~", "0", "1/2"): 10.62,
    ("cqqqs~", "1/2", "3/2"): 4.80,
    ("ccq~q~", "0", "1"): 15.41,
    ("bbq~q~", "0", "1"): 153.26,
}
