import pytest
import threadpoolctl

from paraeval.core.arrays import one_blas_thread


def numpys_threads():
    return [each["num_threads"] for each in threadpoolctl.threadpool_info() if "numpy.libs" in each["filepath"]]


def test_numpy_gets_one_thread_and_then_its_own_number_again():
    if not numpys_threads():
        pytest.skip("this NumPy has no OpenBLAS of its own")
    with threadpoolctl.threadpool_limits(2, "blas"):
        with one_blas_thread():
            assert numpys_threads() == [1]
        assert numpys_threads() == [2]
