"""File paths as the keys of claims."""

import posixpath

from blackboard.model.values import normalize_unicode


def normalize_path(path: str) -> str:
    """One spelling for each path, on any system. Case counts, and an address is left as it is."""
    path = normalize_unicode("NFC", path)
    if "://" in path:
        return path
    return posixpath.normpath(path.replace("\\", "/")).replace("//", "/")
