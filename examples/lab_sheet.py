"""Write a simulated laboratory sheet, as people keep one: python lab_sheet.py FOLDER.

It is saved as a workbook, and as a CSV file with semicolons and decimal commas.
"""

import datetime
import itertools
import sys
from pathlib import Path

import numpy as np
import xlsxwriter

folder, rng = Path(sys.argv[1] if sys.argv[1:] else "lab"), np.random.default_rng(0)
folder.mkdir(exist_ok=True)
rows = [
    ["Coupling screen, second series"],
    [],
    ["Run", "Date", "Temp", "Time", "Catalyst", "Base", "Solvent", "y1", "y2", "y3", "Comments"],
    ["", "", "°C", "min", "mol%", "equiv.", "", "g/L", "g/L", "g/L", ""],
]
# A central composite design, with its star points on the faces.
design = [*itertools.product((-1, 1), repeat=4), *np.eye(4), *-np.eye(4), *np.zeros((4, 4))]
for run, (a, b, c, d) in enumerate(rng.permutation(design).tolist(), 1):
    solvent = ("water", "DMF")[run % 2]
    mean = 6 + 2.2 * a + 1.2 * c - 1.3 * a**2 + 0.8 * a * c + 0.9 * (solvent == "DMF")
    results = (mean + 0.15 * rng.normal() + 0.3 * rng.normal(size=3)).round(2).tolist()
    day = datetime.date(2025, 3, 10) + datetime.timedelta(run // 3)
    settings = [80 + 20 * a, 60 + 30 * b, 1.5 + c, 2 + 0.5 * d, solvent]
    rows.append([run, day, *settings, *results, "cloudy" * (run % 9 == 0)])
lowest = min(rows[4:], key=lambda row: row[7])
lowest[7:10] = "<0.5", 0.62, 0.55
rows[10][8], rows[10][10], rows[15][9] = "failed", "vial broke", ""

with xlsxwriter.Workbook(folder / "sheet.xlsx", {"default_date_format": "dd.mm.yyyy"}) as book:
    sheet = book.add_worksheet()
    for k, row in enumerate(rows):
        sheet.write_row(k, 0, row)


def typed(cell):
    if isinstance(cell, datetime.date):
        return f"{cell:%d.%m.%Y}"
    return (
        f"{cell:g}".replace(".", ",")
        if isinstance(cell, float)
        else str(cell).replace("<0.", "<0,")
    )


lines = (";".join(map(typed, row + [""] * (11 - len(row)))) for row in rows)
(folder / "sheet.csv").write_text("\n".join(lines) + "\n", encoding="utf-8-sig")
