from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from model.devices import across_cores


@pytest.fixture(params=[1, 3])
def cores(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


@pytest.mark.parametrize("count", [0, 1, 5, 97, 200])
def test_each_scan_is_worked_once_on_one_core(cores, count):
    scans = torch.zeros(count)
    across_cores(lambda rows: scans[rows].add_(torch.get_num_threads()), scans)
    assert scans.tolist() == [1] * count


def test_a_failure_reaches_the_caller_and_all_later_threads_keep_their_cores(cores):
    with pytest.raises(ZeroDivisionError):
        across_cores(lambda rows: 1 / 0, torch.zeros(9))
    with ThreadPoolExecutor(1) as later:
        assert (torch.get_num_threads(), later.submit(torch.get_num_threads).result()) == (cores, cores)
