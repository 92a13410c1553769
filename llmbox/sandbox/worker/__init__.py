"""The child process: one V8 isolate, one socket, one script.

A worker is started for every round, so it imports as little as it can, and nothing else of llmbox.
Everything is imported up front, because a confined process cannot open a module.
"""
