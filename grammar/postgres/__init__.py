"""The grammar of the `postgres` dialect.

It builds the same nodes as the main grammar, with the same driver. It has rules of its own because
the two servers disagree on what a token is, which words are reserved and how operators bind.
"""
