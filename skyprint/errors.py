class SkyprintError(Exception):
    """A problem that the user can fix. The message names the file or option, and the remedy."""


class Unavailable(SkyprintError):
    """One variant cannot be run here, as when its weights do not download. Others still can."""
