"""How bytes are read: as lines, rows or one value. Nothing here knows a mount, a gate or a model.

format    A way of storing a table. Each has a folder, and a row in `tables.FORMATS`.
grid      Rows of cells as a person laid them out, with titles and totals. CSV and xlsx give one.
record    A row that names its own columns, as a JSON object does.
part      Some rows, in the form in which they cross to the script: see `parts.py`.

All of this runs in the reader. The parent only makes the jobs of `jobs.py`.
"""
