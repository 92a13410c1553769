"""JSON, YAML, TOML and XML as one value."""
