"""What a folder of workbooks holds besides them."""

CORRECTIONS_SUFFIX = ".corrections.json"
_OF_WINDOWS = {"thumbs.db", "desktop.ini"}


def is_passed_over(*names: str) -> bool:
    """Say whether a file, or a folder on the way to it, is no input.

    Those are hidden files, Office's lock files, Windows' own, and saved corrections.
    """
    return any(
        name.startswith((".", "~$"))
        or name.endswith(CORRECTIONS_SUFFIX)
        or name.lower() in _OF_WINDOWS
        for name in names
    )
