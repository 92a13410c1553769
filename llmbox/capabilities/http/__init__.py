"""HTTP requests, and responses as a source.

rule      what --allow-host or --secret grants: a host, perhaps a path, and a mode
mode      which methods may be used: `:ro`, none or `:rw`
target    a URL that has been parsed
download  a response that the readers draw on, as it arrives
page      one of several downloads that are linked by `rel="next"`
"""
