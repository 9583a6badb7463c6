"""Any timm network as a map from grey pixels to features."""

import math
from typing import Any

import timm
import torch
from torch import Tensor, nn

from fld.errors import InputError

HUB = "hf-hub:"


def create_timm_model(name: str, pretrained: bool | str, **arguments: Any) -> Any:
    """`pretrained` may also name the weights: a local file, or `hf-hub:` and a repository."""
    if not isinstance(name, str) or not (name.startswith(HUB) or timm.is_model(name)):
        raise InputError(f"timm has no model '{name}': set model.name to one of timm.list_models(), or to {HUB}NAME")
    if isinstance(pretrained, str):
        source = {"hf_hub_id": pretrained.removeprefix(HUB), "url": ""} if pretrained.startswith(HUB) else {}
        arguments["pretrained_cfg_overlay"] = source or {"file": pretrained}
    try:
        return timm.create_model(name, pretrained=bool(pretrained), num_classes=0, **arguments)
    except Exception as error:
        if not pretrained and not name.startswith(HUB):
            raise
        raise InputError(
            f"cannot load the weights of {name} from {_source(name, pretrained)} ({type(error).__name__}): "
            "name a file of them with pretrained=FILE, or start from random weights with pretrained=false"
        ) from error


def _source(name: str, pretrained: bool | str) -> str:
    if isinstance(pretrained, str):
        return pretrained
    listed = None if name.startswith(HUB) else timm.get_pretrained_cfg(name)
    return listed.url if listed and isinstance(listed.url, str) and not listed.hf_hub_id else "huggingface.co"


def without_the_hub(name: str) -> str:
    """timm's own name for a hub model, where that builds the same network. A checkpoint then opens offline."""
    if not name.startswith(HUB):
        return name
    _, architecture, changes = timm.models.load_model_config_from_hf(name.removeprefix(HUB))
    return name if changes else architecture


class Backbone(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, pretrained: bool | str, image_size: int | None) -> None:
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
