"""ONNX's own tests of each operator. Collecting them is slow, so it is done once."""

import functools
import warnings


@functools.cache
def all_cases():
    """Each has a `name`, a `model` and `data_sets`. They are shared: copy before changing one."""
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return collect_testcases()
