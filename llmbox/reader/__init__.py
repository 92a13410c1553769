"""The process in which people's files are parsed: confined, capped and killable.

`client.py` is the parent's end, with `calls.py`, `scratch.py` and `starting.py`. The rest runs in
the child. The parent checks paths and opens files; the child gets their descriptors, and can open
none itself. Frames are as in sandbox/wire.py:

    parent   {type: "start", id, job, args}
             {type: "supply", id, files, count}            that many descriptors
             {type: "supply", id, end?, failed?}           body: piped bytes
             {type: "verdicts", id}                        body: a byte for each path
             {type: "credit", id, count}
             {type: "cancel", id}
    reader   {type: "need", id}                            the next supply
             {type: "visible", id, paths}                  of members of an archive
             {type: "part", id, value, text, ...news}      body: bytes
             {type: "end", id, error?, ...news}

The news is `notes`, `read` (bytes by path) and `progress`. Descriptors go ahead of their frame,
on a socket of their own.
"""
