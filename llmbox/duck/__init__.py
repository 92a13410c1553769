"""DuckDB, locked in, for SQL and for Parquet: the files that it may see, and its results."""
