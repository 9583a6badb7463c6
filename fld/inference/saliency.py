"""What a network looks at in one image."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fld.models.dual_resnet import DualAttention
from fld.models.effb0_se import SqueezeExcitation
from fld.models.native_patch import NativePatch
from fld.models.network import Network
from fld.models.texture import Texture


@dataclass
class Saliency:
    """The maps of one image that an explanation draws."""

    evidence_name: str
    evidence: np.ndarray  # over the image: from -1 for live to 1 for a spoof
    feature_maps: np.ndarray  # (channels, height, width), strongest first
    attention: dict[str, np.ndarray] = field(default_factory=dict)
    channel_weights: np.ndarray | None = None


def saliency(network: Network, pixels: np.ndarray, dpi: float) -> Saliency:
    image = network.prepare(torch.from_numpy(pixels)[None], dpi)
    if isinstance(network, NativePatch):
        with torch.no_grad():
            features = network.features(image)
            return Saliency("liveness map", network.evidence_map(image).numpy(), _strongest(features))
    if isinstance(network, Texture):
        return Saliency("liveness map", network.evidence_map(image).numpy(), _strongest(network.maps(image)[0]))

    watched: dict[str, nn.Module] = {"features": network.backbone}
    for name, module in network.named_modules():
        if isinstance(module, DualAttention):
            watched[name.split(".")[-2]] = module.spatial_gate
        elif isinstance(module, SqueezeExcitation):
            watched["channels"] = module.gate
    outputs: dict[str, Tensor] = {}

    def recorder(name: str) -> Any:
        return lambda module, inputs, output: outputs.update({name: output})

    hooks = [module.register_forward_hook(recorder(name)) for name, module in watched.items()]
    spoof_logit = network(image.requires_grad_())
    for hook in hooks:
        hook.remove()

    # Grad-CAM (Selvaraju et al., arXiv 1610.02391), without its ReLU, so that both classes show.
    features = outputs.pop("features")
    (gradient,) = torch.autograd.grad(spoof_logit, features)
    cam = (gradient.mean((2, 3), keepdim=True) * features).sum(1)[0].detach().numpy()
    gates = {name: output.detach().numpy()[0] for name, output in outputs.items()}
    channel_weights = gates.pop("channels", None)
    gates = {name: gate[0] for name, gate in gates.items()}
    return Saliency("Grad-CAM", cam / (np.abs(cam).max() + 1e-12), _strongest(features), gates, channel_weights)


def _strongest(features: Tensor) -> np.ndarray:
    maps = features[0].detach()
    return maps[maps.flatten(1).std(1, correction=0).argsort(descending=True)].numpy()
