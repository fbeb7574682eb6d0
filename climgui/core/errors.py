"""How a job ends early, and how that is put to the user."""


class ClimguiError(Exception):
    """A refusal shown to the user as it is: it names its subject, what was found and what to do."""


class Cancelled(Exception):
    """The user cancelled the job."""


def explain_failure(error: BaseException) -> str:
    """Any failure in words, for the terminal and the window alike."""
    if isinstance(error, ClimguiError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough free memory. Choose a smaller selection, or close other programs."
    return (
        f"An internal error stopped the work ({type(error).__name__}: {error}). "
        "Set CLIMGUI_DEBUG=1 to see where, and please report it."
    )
