"""Parquet files, which DuckDB reads."""
