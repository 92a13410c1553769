"""The store's format. Version n is what the first n migrations make, so only ever add to this."""

MIGRATIONS: list[tuple[str, ...]] = [
    (
        # `run` is the Run as JSON, with digests for messages. The rest is for finding and listing.
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY, started REAL NOT NULL, folder BLOB NOT NULL,
            is_conversation INTEGER NOT NULL, title TEXT NOT NULL, outcome TEXT NOT NULL,
            continues TEXT, run TEXT NOT NULL
        )""",
        # Each turn of a chat is a run that holds all the turns before it.
        "CREATE TABLE messages (digest TEXT PRIMARY KEY, message TEXT NOT NULL)",
        "CREATE INDEX runs_by_time ON runs (started)",
        # Apart, so that deleting a conversation does not change what was spent.
        """CREATE TABLE usage (
            id TEXT PRIMARY KEY, started REAL NOT NULL,
            input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cost_usd REAL
        )""",
    ),
]
