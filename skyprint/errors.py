class SkyprintError(Exception):
    """A problem that the user can fix. The message names the file or option, and the remedy."""
