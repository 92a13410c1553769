"""Files under the mounts."""
