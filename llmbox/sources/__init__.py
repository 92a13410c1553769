"""Where bytes come from. Nothing here knows what they mean.

source    Something that the parent can turn into checked descriptors: the mounts, or a pipe.
spool     An unnamed temporary file. Whatever is not a file already goes through one.
content   One file's bytes in the reader, on their way to a format. It unpacks and decodes them.
member    A file in a zip or tar archive, which is read as a folder would be.

`source.py`, `pipes.py` and `mounts/` run in the parent. `inputs.py` is where the reader begins.
"""
