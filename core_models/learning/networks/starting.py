"""Starting a network from weights that are already trained."""

import torch

from ...engine.errors import InputError
from ..arrays import Arrays


def load_encoder(encoder: torch.nn.Module, weights: Arrays) -> None:
    """The weights may hold further stages, which are not used."""
    own = {name: tensor for name, tensor in encoder.state_dict().items() if tensor.ndim}
    if wrong := [name for name, tensor in own.items() if name not in weights or weights[name].shape != tensor.shape]:
        raise InputError(f"ENCODER is not the ResNet that this method is built on: its '{wrong[0]}' does not fit.")
    encoder.load_state_dict({name: torch.tensor(weights[name]) for name in own}, strict=False)


def carry_over(earlier: torch.nn.Module, network: torch.nn.Module) -> None:
    """The network may have more classes, which come last."""
    with torch.no_grad():
        for old, new in zip(earlier.state_dict().values(), network.state_dict().values(), strict=True):
            (new[: len(old)] if new.ndim else new).copy_(old)
