"""A trained fringe finder, and what is known of its skill."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import torch

from ..learning import training
from ..learning.arrays import Arrays
from ..learning.devices import choose_device
from .centre_lines import CentreLineFinder

if TYPE_CHECKING:
    from .mask_rcnn import InstanceFinder

type Finder = CentreLineFinder | InstanceFinder


def new_finder(method: str, device: torch.device) -> Finder:
    finder: Finder
    if method == "unet":
        finder = CentreLineFinder()
    else:
        # torchvision takes a second or two to import.
        from .mask_rcnn import InstanceFinder

        finder = InstanceFinder(method == "published")
    finder.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return finder


@dataclass
class FringeModel:
    """`seen` has the fingerprints of the real images that it learned from."""

    KIND: ClassVar[str] = "fringe"

    method: str
    finder: Finder
    verdict: str = ""
    seen: list[str] = field(default_factory=list)

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        header = {"method": self.method, "verdict": self.verdict, "seen": self.seen}
        return header, training.weights_of(self.finder.network)

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: Arrays, device: str) -> FringeModel:
        finder = new_finder(header["method"], choose_device(device))
        training.load_weights(finder.network, arrays)
        return cls(header["method"], finder, header["verdict"], header["seen"])
