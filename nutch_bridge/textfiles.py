"""The text files that people write."""

from pathlib import Path

from nutch_bridge.errors import UsageError

_LARGEST_FILE = 50_000_000


def text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise UsageError(f"{path} is larger than the limit of {_LARGEST_FILE // 10**6} MB")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from error
    except UnicodeError:
        raise UsageError(f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8"') from None
