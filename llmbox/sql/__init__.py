"""One query over people's files. It runs in the reader that has a scratch folder.

stage    To copy the columns that a query uses, as text, into Parquet files in that folder. The rows
         come from `formats.tables`, as those of `fs.rows` do, so that the two agree.
view     What stands for one of a query's tables: its staged columns, each cast to its type.

A column's type is decided once, from all of its cells, before the query runs. DuckDB reads a file
itself only if it is Parquet, or if the query gives an option that only DuckDB knows.
"""
