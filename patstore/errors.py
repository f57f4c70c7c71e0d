"""The errors that users can act on. The CLI prints each as one sentence, with no traceback."""


class PatstoreError(Exception):
    """Base of every expected failure. The message names the cause and, where there is one, the fix."""

    def __init__(self, message: str, on_page: str | None = None) -> None:
        """`on_page` is for the server's page, if the message speaks of commands, tables or ids."""
        super().__init__(message)
        self.on_page = on_page or message


class InputError(PatstoreError):
    """A file, table, query or argument of the user's can't be used."""


class RecipeError(InputError):
    """A pipeline recipe, or a feature set that it names, is wrong."""


class WarehouseError(PatstoreError):
    """The warehouse is missing, locked, foreign, too new or can't be written."""


class ModelError(PatstoreError):
    """A model is missing, can't be trained, or doesn't fit the warehouse."""
