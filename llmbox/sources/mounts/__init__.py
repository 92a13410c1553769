"""The folders and files that were granted. All of this runs in the parent.

mount     One granted folder or file, held open by a descriptor.
place     A path that has passed the rules, with the mount that it is in.
rules     Which names are hidden, out of reach or never writable.
entry     A name in a listing.
"""
