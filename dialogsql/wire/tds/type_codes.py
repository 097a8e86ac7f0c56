"""The first byte of a TYPE_INFO, and what readers and writers of values both need."""

from datetime import datetime

# These have one size, and cannot be NULL.
NULL, TINYINT, BIT, SMALLINT, INT, BIGINT = 0x1F, 0x30, 0x32, 0x34, 0x38, 0x7F
REAL, FLOAT, SMALLMONEY, MONEY, SMALLDATETIME, DATETIME = 0x3B, 0x3E, 0x7A, 0x3C, 0x3A, 0x3D
# A value of these starts with its size in one byte, which is 0 for NULL.
GUID, ANY_INT, ANY_BIT, ANY_FLOAT, ANY_MONEY, ANY_DATETIME = 0x24, 0x26, 0x68, 0x6D, 0x6E, 0x6F
DECIMAL, NUMERIC, DATE, TIME, DATETIME2, DATETIMEOFFSET = 0x6A, 0x6C, 0x28, 0x29, 0x2A, 0x2B
# Its size takes two bytes. In a (max) type the value comes in chunks.
VARBINARY, BINARY, VARCHAR, CHAR, NVARCHAR, NCHAR = 0xA5, 0xAD, 0xA7, 0xAF, 0xE7, 0xEF
# Its size takes four bytes.
IMAGE, TEXT, NTEXT, VARIANT = 0x22, 0x23, 0x63, 0x62
XML, TABLE = 0xF1, 0xF3

# For each type that can be NULL, by size, the one that cannot.
NOT_NULL = {
    ANY_BIT: {1: BIT},
    ANY_INT: {1: TINYINT, 2: SMALLINT, 4: INT, 8: BIGINT},
    ANY_FLOAT: {4: REAL, 8: FLOAT},
    ANY_MONEY: {4: SMALLMONEY, 8: MONEY},
    ANY_DATETIME: {4: SMALLDATETIME, 8: DATETIME},
}

MAX_SIZE = 0xFFFF  # in a TYPE_INFO it means (max), and in a value NULL
CHUNKED_NULL = 2**64 - 1
DAY_ZERO = datetime(1900, 1, 1)  # of datetime and smalldatetime
TICKS_PER_SECOND = 300  # of datetime


def time_size(scale: int) -> int:
    return 3 if scale <= 2 else 4 if scale <= 4 else 5
