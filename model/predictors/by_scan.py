"""A cache of results for single scans, which recognises a scan in whichever tensor it comes."""

from collections.abc import Callable, Sequence
from weakref import WeakValueDictionary

from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary
from xxhash import xxh3_64_intdigest

from model.devices import across_cores

_checksums = WeakIdKeyDictionary()


class ByScan:
    """A result is kept for as long as the tensor of matrices in which its scan first came."""

    def __init__(self) -> None:
        self._by_tensor = WeakIdKeyDictionary()
        self._by_checksum: WeakValueDictionary[int, Tensor] = WeakValueDictionary()

    def __call__(self, matrices: Tensor, compute: Callable[[Tensor], Tensor], shape: Sequence[int]) -> Tensor:
        """N x `shape`. `compute` is given a few of the new scans at a time."""
        if matrices not in self._by_tensor:
            found, new = matrices.new_empty(len(matrices), *shape), []
            for number, checksum in enumerate(checksums(matrices)):
                if (known := self._by_checksum.get(checksum)) is None:
                    new.append(number)
                else:
                    found[number] = known

            def fill(some: slice) -> None:
                found[new[some]] = compute(matrices.detach()[new[some]])

            across_cores(fill, matrices[: len(new)])
            rows = {checksums(matrices)[number]: found[number] for number in new}
            self._by_checksum.update(rows)
            self._by_tensor[matrices] = found, rows
        return self._by_tensor[matrices][0]

    def are_new(self, matrices: Tensor) -> bool:
        return matrices not in self._by_tensor and not any(each in self._by_checksum for each in checksums(matrices))


def checksums(matrices: Tensor) -> list[int]:
    """A number for each matrix."""
    if matrices not in _checksums:
        _checksums[matrices] = [xxh3_64_intdigest(each.data) for each in matrices.contiguous().numpy(force=True)]
    return _checksums[matrices]
