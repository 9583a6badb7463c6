"""Any timm network as a map from grey pixels to features."""

import math
from typing import Any

import timm
import torch
from torch import Tensor, nn

from fld.errors import InputError


def create_timm_model(name: str, pretrained: bool, **arguments: Any) -> Any:
    if not isinstance(name, str) or not timm.is_model(name):
        raise InputError(f"timm has no model '{name}': set model.name to one of timm.list_models()")
    try:
        return timm.create_model(name, pretrained=pretrained, num_classes=0, **arguments)
    except Exception as error:
        if not pretrained:
            raise
        raise InputError(
            f"cannot load pretrained weights for {name} ({type(error).__name__}): "
            "check the connection to huggingface.co, or start from random weights with pretrained=false"
        ) from error


class Backbone(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, pretrained: bool, image_size: int | None) -> None:
        super().__init__()
        defaults = timm.get_pretrained_cfg(name) if timm.is_model(str(name)) else None
        is_fixed = image_size and defaults and defaults.fixed_input_size
        self.net = create_timm_model(name, pretrained, **({"img_size": image_size} if is_fixed else {}))
        if hasattr(self.net, "pre_logits"):
            self.net.pre_logits = nn.Identity()  # VGG keeps 120 M classifier weights here
        self.channels: int = self.net.num_features
        self.image_size: int = image_size or self.net.pretrained_cfg["input_size"][-1]
        for statistic in ("mean", "std"):
            self.register_buffer(statistic, torch.tensor(self.net.pretrained_cfg[statistic]).view(1, -1, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        normalised = ((images - self.mean) / self.std).contiguous(memory_format=_memory_format(self))
        features = self.net.forward_features(normalised)
        if features.ndim == 3:  # a transformer's tokens
            tokens = features[:, getattr(self.net, "num_prefix_tokens", 0) :]
            return tokens.transpose(1, 2).unflatten(2, (math.isqrt(tokens.shape[1]), -1))
        return features.permute(0, 3, 1, 2) if getattr(self.net, "output_fmt", "") == "NHWC" else features


def _memory_format(module: nn.Module) -> torch.memory_format:
    """Activations follow the weights, so that `module.to(memory_format=...)` alone decides."""
    weight = next((weight for weight in module.parameters() if weight.ndim == 4), None)
    return torch.contiguous_format if weight is None or weight.is_contiguous() else torch.channels_last
