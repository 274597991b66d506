"""Random tables, written by pandas, NumPy and the csv module, give their rows or are refused."""

import csv
import io
import os
import random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

SEED = int(os.environ.get("EINDB_SEED", "0"))
TABLES = 300

NAMES = ["a", "price", "x1", "two words", "größe", "Na", "kg", "a,b", 'q"', "#n", "%", "p;q"]
LABELS = [
    *["ann", "bob", "New York", "a,b", "x;y", "tab\tbed", "two\nlines", "温度", "m", "kg", "Total"],
    *['"', '""', '5"', '"a', "'", "#", "#1", "# of", "#tag", "##", "?", ".", "-", "$5", "12", "NA"],
]


def random_values(rng):
    """Whole numbers or floats, with gaps that favour the first and last rows."""
    shape = (rng.randint(1, 8), rng.randint(1, 4))
    numbers = np.random.default_rng(rng.getrandbits(32))
    if rng.random() < 0.3:
        return numbers.integers(-50, 3000, shape)
    values = numbers.normal(size=shape) * 10.0 ** rng.randint(-3, 6)
    values[numbers.random(shape) < rng.choice([0, 0, 0.3])] = np.nan
    for row in (0, -1):
        if rng.random() < 0.25:
            values[row] = np.nan
    # A column that is all gaps, and has no name, is told from a trailing separator only by shape=.
    values[rng.randrange(shape[0]), -1] = np.pi
    return values


def random_labels(rng, count):
    if rng.random() < 0.15:
        return rng.sample(range(1, 500), count)
    if rng.random() < 0.4:
        return [f"2024-01-{day + 1:02}" for day in range(count)]
    return rng.choices(LABELS, k=count)


def by_pandas(rng, values, names, labels):
    frame = pd.DataFrame(values, labels, names).rename_axis(rng.choice([None, "Date"]))
    style = rng.choice([{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}, {"sep": "|"}])
    if frame.shape[1] == 1 and not labels:
        # With no separator in it, "1,5" is a row of two columns.
        style = {}
    gap = rng.choice(["", "", "NA", "?", "."])
    return frame.to_csv(header=bool(names), index=bool(labels), na_rep=gap, **style)


def by_numpy(rng, values, names, labels):
    file, separator = io.StringIO(), rng.choice(" ,\t")
    np.savetxt(file, values, delimiter=separator, header=separator.join(map(str, names or [])))
    return file.getvalue()


def by_csv_module(rng, values, names, labels):
    file = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    writer = csv.writer(file, rng.choice(["excel", "excel-tab"]), quoting=quoting)
    if names:
        writer.writerow((["name"] if labels else []) + names)
    for i, row in enumerate(values.tolist()):
        writer.writerow(([labels[i]] if labels else []) + [None if x != x else x for x in row])
    return file.getvalue()


@pytest.mark.parametrize("write", [by_pandas, by_numpy, by_csv_module])
def test_a_table_gives_exactly_its_rows_or_is_refused(db, write):
    rng = random.Random(f"{SEED} {write.__name__}")
    read = 0
    for _ in range(TABLES):
        values = random_values(rng)
        rows, width = values.shape
        names = rng.choice([None, rng.sample(NAMES, width)])
        labels = random_labels(rng, rows) if write is not by_numpy and rng.random() < 0.5 else None
        parameters = {"columns": "1:"} if labels else {}
        if rng.random() < 0.2:
            # Nothing in a file of whole numbers need show that its first row is a header.
            names = list(range(2020, 2020 + width))
            parameters["header"] = True if values.dtype.kind == "i" or width == 1 else None
        elif rng.random() < 0.3:
            parameters["header"] = bool(names)
        text = write(rng, values, names, labels)

        reply = db.request("PUT", "/v1/tensors/t", text, format="csv", **parameters)
        if reply.status != 400:
            reply.ok()
            assert_array_equal(db.get("t"), values, f"{text!r} with {parameters}")
            read += 1
    assert read > TABLES / 2
