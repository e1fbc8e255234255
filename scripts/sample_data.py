"""Write river's copy of the UCI Statlog image segments (2,310 rows, 7 classes) as a CSV."""

import csv
import sys

from river.datasets import ImageSegments

rows = [x | {"surface": y} for x, y in ImageSegments()]
with open(sys.argv[1], "w", newline="") as file:
    writer = csv.DictWriter(file, rows[0])
    writer.writeheader()
    writer.writerows(rows)
