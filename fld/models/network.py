"""What training, scoring and export need from any network."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional as F

from fld.models.backbone import Backbone
from fld.models.finger import as_images
from fld.models.pooling import Pool


class Output(NamedTuple):
    """What a network makes of a batch."""

    logits: Tensor  # of being a spoof
    embedding: Tensor  # (images, channels): what the last layer reads


class Network(nn.Module):
    """Subclasses give `backbone`, `resample` and `forward`. With `extract` and `decide` they can use the cache."""

    backbone: nn.Module
    has_fixed_size = True
    has_untrained_backbone_layers = False
    _last_layer: list[nn.Linear | nn.Conv2d] | None = None

    def resample(self, images: Tensor, dpi: float) -> Tensor:
        """From the sensor's size to the network's."""
        raise NotImplementedError

    def prepare(self, pixels: Tensor, dpi: float) -> Tensor:
        """From 8-bit pixels (N, H, W) to the input of `forward`. Training, scoring and export all pass through here."""
        return self.resample(as_images(pixels), dpi)

    def extract(self, images: Tensor) -> Tensor:
        """With a frozen backbone: the part of `forward` that training never changes, and that is therefore cached."""
        raise NotImplementedError

    def decide(self, features: Tensor) -> Tensor:
        """The rest of `forward`."""
        raise NotImplementedError

    @property
    def can_cache(self) -> bool:
        """Not where a subclass has replaced the `forward` that `extract` and `decide` were written for."""
        owner = next(kind for kind in type(self).__mro__ if "extract" in vars(kind))
        return owner is not Network and type(self).forward is vars(owner).get("forward", type(self).forward)

    def with_embedding(self, run: Callable[[Tensor], Tensor], inputs: Tensor) -> Output:
        """`run` is this network, or its `decide`. An embedding is averaged over an image's tiles and positions."""
        if self._last_layer is None:
            layers = [module for module in self.modules() if isinstance(module, nn.Linear | nn.Conv2d)]
            self._last_layer = layers[-1:]  # in a list, or torch would register it twice
        read: list[Tensor] = []
        hooks = [layer.register_forward_pre_hook(lambda _, given: read.append(given[0])) for layer in self._last_layer]
        try:
            logits = run(inputs)
        finally:
            for hook in hooks:
                hook.remove()
        last = read[-1] if read else inputs
        if last.ndim == 2 and len(last) == len(inputs):
            return Output(logits, last)
        return Output(logits, last.reshape(len(last), last.shape[1], -1).unflatten(0, (len(inputs), -1)).mean((1, 3)))

    def freeze_backbone(self) -> None:
        self.backbone.requires_grad_(False).eval()

    @property
    def is_frozen(self) -> bool:
        return not any(weight.requires_grad for weight in self.backbone.parameters())

    def train(self, mode: bool = True) -> "Network":
        super().train(mode)
        if mode and self.is_frozen:
            self.backbone.eval()  # or its BatchNorm statistics would move
        return self


class PooledNetwork(Network):
    """The papers' shape: stretch to a square, run a backbone, pool, classify."""

    backbone: Backbone

    def __init__(self, backbone: Backbone, pool: Pool, head: nn.Module) -> None:
        super().__init__()
        self.backbone = backbone
        self.pool = pool
        self.head = nn.Sequential(nn.Flatten(), head, nn.Flatten(0))

    def resample(self, images: Tensor, dpi: float) -> Tensor:
        size = self.backbone.image_size
        return F.interpolate(images, (size, size), mode="bilinear", antialias=True)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.pool(self.backbone(images)))

    def extract(self, images: Tensor) -> Tensor:
        maps = self.backbone(images)
        return self.pool(maps) if self.pool.is_deterministic else maps

    def decide(self, features: Tensor) -> Tensor:
        return self.head(features if self.pool.is_deterministic else self.pool(features))
