"""The errors that a user can cause and put right."""


class InputError(ValueError):
    """Bad data, a bad program or a bad option. The message names the cause and the remedy."""


class DataError(InputError):
    """The data cannot be read, or could be read in more than one way."""


class ProgramError(InputError):
    """The text or codeword is not a program, or the program cannot do what was asked of it."""


class StoreError(InputError):
    """A run file or an encoded file is damaged, or cannot be read or written."""


class ClusterError(InputError):
    """A Dask cluster cannot be reached, cannot run this search, or was lost."""
