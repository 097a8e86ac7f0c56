"""The only source of randomness, so that one seed fixes a whole run."""

from random import Random

Guid = str  # 36 characters in upper case, as SQL Server prints a uniqueidentifier

_VERSION_AND_VARIANT_BITS = 0xF000_C000 << 48
_VERSION_4 = 0x4000_8000 << 48


class GuidSource:
    def __init__(self, seed: int | None) -> None:
        self.random = Random(seed)
        # Nobody can read a GUID, so dialogs and groups also have a number to be shown by.
        self.dialogs_made = self.groups_made = 0

    def dialog_number(self) -> int:
        self.dialogs_made += 1
        return self.dialogs_made

    def group_number(self) -> int:
        self.groups_made += 1
        return self.groups_made

    def new(self) -> Guid:
        bits = self.random.getrandbits(128) & ~_VERSION_AND_VARIANT_BITS | _VERSION_4
        digits = bits.to_bytes(16).hex().upper()
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"
