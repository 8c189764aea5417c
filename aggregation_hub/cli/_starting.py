"""Makes the process quick to start and to end. Only a command may, as the process is its own."""

import atexit
import gc
import os
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
"""More than the imports make, whose objects are seldom garbage."""
_LOG2_OF_CYCLES_TO_SPIN = "16"
_UNUSED_IN_NUMPY = ("f2py", "testing", "ctypeslib")


def spare_the_collector() -> None:
    """At its default pace, the garbage collector takes a sixth of the time that imports do."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Its last pass at exit would visit every imported object, only to free what the system will.
    atexit.register(gc.freeze)


def let_idle_threads_sleep() -> None:
    """After each product, OpenBLAS's threads would spin on the cores that the blocks need."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", _LOG2_OF_CYCLES_TO_SPIN)


def postpone_unused_numpy() -> None:
    """scipy imports all of numpy, down to its Fortran tools. Now those load on their first use."""
    import numpy

    for name in _UNUSED_IN_NUMPY:
        spec = None if f"numpy.{name}" in sys.modules else find_spec(f"numpy.{name}")
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[spec.name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
