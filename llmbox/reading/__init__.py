"""The readers that a script has on every source: lines, rows, logs, patterns, data and sql.

space    The global that they are called on, such as `fs` or `stdin`. Each has one source.

`host.py` turns a call into a job for the reader, and the JavaScript here turns the job's parts into
values. A capability gets all of it by giving `Readers` a source.
"""
