"""Prefixes of S3 buckets, as read-only mounts. All of it runs in the parent, with the credentials.

object   a file in a bucket, as one listing or look-up found it
key      its name there
copy     those of its bytes that have been fetched
"""
