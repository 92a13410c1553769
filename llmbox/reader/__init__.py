"""The process in which people's files are parsed: confined, capped and killable.

job       What the reader is asked to do: a NamedTuple with a `run` method, which yields parts.
          Jobs are defined beside their subject, in a `jobs.py`. This package knows none of them.
question  A job with an `answer` method instead, whose one result the parent checks by its type.
supply    The files that the parent has checked and opened for a job. The reader can open none.
report    What a job tells besides its data: its notes, and how much it has read.

`client.py`, `scratch.py` and `starting.py` run in the parent. Frames are as in sandbox/wire.py:

    parent   {type: "start", id, max_memory}               body: the pickled job
             {type: "reply", id, to, value?, count?, failed?}   with that many descriptors
             {type: "credit", id, count}
             {type: "cancel", id}
    reader   {type: "ask", id, for: "files"}               the next few of the supply
             {type: "ask", id, for: "more", file, size}    of a file that is still arriving
             {type: "ask", id, for: "verdicts", paths}     whether members of an archive are visible
             {type: "ask", id, for: "spool"}               an empty temporary file
             {type: "part", id, kind, value, text, ...report}   body: bytes
             {type: "end", id, error?, ...report}

Descriptors go ahead of their frame, on a socket of their own. Only the parent sends pickles.
"""
