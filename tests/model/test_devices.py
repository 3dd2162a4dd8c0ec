from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from model.devices import across_cores, check_device
from model.errors import InputError


@pytest.fixture(params=[1, 3])
def cores(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


@pytest.mark.parametrize("count", [0, 1, 5, 97, 200])
def test_each_scan_is_worked_once_on_one_core(cores, count):
    scans = torch.zeros(count, 100, 100)
    across_cores(lambda rows: scans[rows].add_(torch.get_num_threads()), scans)
    assert scans.eq(1).all()


def test_a_failure_reaches_the_caller_and_all_later_threads_keep_their_cores(cores):
    with pytest.raises(ZeroDivisionError):
        across_cores(lambda rows: 1 / 0, torch.zeros(9, 4, 4))
    with ThreadPoolExecutor(1) as later:
        assert (torch.get_num_threads(), later.submit(torch.get_num_threads).result()) == (cores, cores)


def test_a_gpu_that_is_listed_but_cannot_start_is_refused(monkeypatch):
    def too_old(*arguments, **options):
        raise RuntimeError("The NVIDIA driver on your system is too old.\nMore.")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", too_old)
    with pytest.raises(InputError, match=r"cannot start \(The NVIDIA driver on your system is too old.\)"):
        check_device("cuda")
    with pytest.raises(InputError, match="no such GPU"):
        check_device("cuda:1")
