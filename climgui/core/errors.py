"""How a job ends early, and how that is put to the user."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches


class ClimguiError(Exception):
    """A refusal shown to the user as it is: it names its subject, what was found and what to do.

    `options` are the options that it is about, the one to change first. Where the message names one of them, it does
    so by its flag, and each front end may put its own word in that place.
    """

    def __init__(self, message: str, *options: str) -> None:
        super().__init__(message)
        self.options = options

    def about(self, subject: str) -> "ClimguiError":
        """The same refusal, with the file or input that it concerns in front."""
        return type(self)(f"{subject}: {self}", *self.options)

    def of_input(self, role: str, subject: str) -> "ClimguiError":
        """The same refusal from the input under `role`: its advice is about that input's own options."""
        return type(self)(f"{subject}: {self.worded(lambda option: flag_of(option, role))}", role)

    def worded(self, word_for: Callable[[str], str]) -> str:
        """The message with each of its options as `word_for` calls it."""
        message = str(self)
        for name in sorted(self.options, key=len, reverse=True):  # --time-units before --units
            message = message.replace(flag_of(name), word_for(name))
        return message


class FileChanged(ClimguiError):
    """A file is no longer as it was when it was opened."""


class DataWarning(UserWarning):
    """The data look wrong, as a temperature of 297 °C does. The analysis runs all the same."""


class Cancelled(Exception):
    """The user cancelled the job."""


def flag_of(option: str, role: str = "") -> str:
    """With a `role`, the flag of that input's own option, such as --composite-level."""
    if role:
        option = f"{role.removesuffix('_file').removesuffix('_')}_{option}"
    return "--" + option.removesuffix("_").replace("_", "-")  # with_ is --with


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest name, with a space in front; empty if none is near."""
    spellings = {word.casefold(): word for word in known}
    near = get_close_matches(name.casefold(), spellings, 1)
    return f" Did you mean {spellings[near[0]]}?" if near else ""


def explain_failure(error: BaseException, word_for: Callable[[str], str] = flag_of) -> str:
    """Any failure in words, for the terminal and the window alike."""
    if isinstance(error, ClimguiError):
        return error.worded(word_for)
    if isinstance(error, MemoryError):
        return "There is not enough free memory. Choose a smaller selection, or close other programs."
    return (
        f"An internal error stopped the work ({type(error).__name__}: {error}). "
        "Set CLIMGUI_DEBUG=1 to see where, and please report it."
    )
