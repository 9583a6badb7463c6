"""What training, scoring and export need from any network."""

from torch import Tensor, nn
from torch.nn import functional as F

from fld.models.backbone import Backbone
from fld.models.finger import as_images
from fld.models.pooling import Pool


class Network(nn.Module):
    """Subclasses give `backbone`, `resample` and `forward`."""

    backbone: nn.Module
    has_fixed_size = True
    has_untrained_backbone_layers = False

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

    def freeze_backbone(self) -> None:
        self.backbone.requires_grad_(False).eval()

    @property
    def is_frozen(self) -> bool:
        return not any(weight.requires_grad for weight in self.backbone.parameters())

    def train(self, mode: bool = True) -> "Network":
        super().train(mode)
        if self.is_frozen:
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

    def split_at_cache(self) -> tuple[nn.Module, nn.Module]:
        """With a frozen backbone: the part whose output never changes, and the rest."""
        if self.pool.is_deterministic:
            return nn.Sequential(self.backbone, self.pool), self.head
        return self.backbone, nn.Sequential(self.pool, self.head)
