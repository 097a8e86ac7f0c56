"""The start of a `dialogsql` process, where the garbage collector is ours to set.

Loading modules and queuing messages make many objects that last and almost no cycles, so at its
usual rate the collector would spend a third of a run finding nothing.
"""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def launch() -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from dialogsql.repl.main import main

    try:
        return main()
    finally:
        gc.freeze()  # or Python would search it all once more on the way out
