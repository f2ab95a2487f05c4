"""How loops that numpy cannot express are compiled: once for each installation, and free to run on all cores."""

from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy")
# For a compiled loop's helpers. They may not make arrays, and so need not count references to those they are given.
inlined = njit(error_model="numpy", forceinline=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
