"""Keeps a parent app's name and files out of the errors that a read raises."""

from collections.abc import Iterator
from contextlib import contextmanager

from diagnostics.errors import DeniedError, NoEditError, RefusedError, SourceError, TooSlowError
from diagnostics.sources.git.cache.eviction import OutgrownError
from diagnostics.sources.git.commands.failures import GitHostError


@contextmanager
def without_details() -> Iterator[None]:
    """An error about a parent may name it or quote its files, which the reader may not be allowed to see."""
    try:
        yield
    except (NoEditError, GitHostError):
        raise
    except TooSlowError:
        raise TooSlowError("Git or Argo CD did not answer in time.") from None
    except DeniedError:
        raise DeniedError("I may not read the repository that declares this app, or it is gone.") from None
    except OutgrownError:
        raise SourceError("The repository that declares this app is too large for my cache.") from None
    except SourceError:
        raise RefusedError("Its parent app, its ApplicationSet or their repository gave an error.") from None
