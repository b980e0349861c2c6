"""Errors that a user can put right. The command line prints them as one line."""


class SqrcError(Exception):
    """Base of every error whose message names a cause and a remedy."""


class SettingError(SqrcError, ValueError):
    """A setting has a value that SQRC does not accept."""


class DataError(SqrcError, ValueError):
    """A file or record cannot be read as a dataset."""


class DiskError(SqrcError, OSError):
    """A folder is full, or cannot be written."""


class PolicyError(SqrcError, RuntimeError):
    """A model's server kept failing. Never scored as the agent's failure."""


class RetrieverError(SqrcError, RuntimeError):
    """A retriever could not be loaded, or kept failing. Never the agent's fault."""
