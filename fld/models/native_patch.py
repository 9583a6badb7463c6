"""A small network that judges tiles of the finger at the sensor's resolution."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fld.errors import InputError
from fld.models.backbone import create_timm_model
from fld.models.finger import CELL, at_500_dpi, ridge_weights
from fld.models.network import Network


class NativePatch(Network):
    """A whole image is scored as tiles of the training size.

    In one piece it would score differently, since padding and squeeze-and-excitation both depend on the input's size.
    """

    has_fixed_size = False

    def __init__(self, name: str, pretrained: bool, stages: int, tile: int, dropout: float) -> None:
        super().__init__()
        if tile % CELL or tile < 2 * CELL:
            raise InputError(f"a tile's side is a multiple of {CELL} from {2 * CELL} up, not {tile}")
        self.tile = tile
        net = create_timm_model(name, pretrained, in_chans=1)
        if not all(hasattr(net, part) for part in ("conv_stem", "bn1", "blocks")):
            raise InputError(f"native_patch needs a MobileNet or an EfficientNet, not {name}")
        self.backbone = nn.Sequential(net.conv_stem, net.bn1, *net.blocks[:stages])
        with torch.no_grad():
            channels = self.backbone.eval()(torch.zeros(1, 1, tile, tile)).shape[1]
        self.head = nn.Sequential(nn.Conv2d(channels, 128, 1), nn.ReLU(), nn.Dropout(dropout), nn.Conv2d(128, 2, 1))

    def resample(self, images: Tensor, dpi: float) -> Tensor:
        return at_500_dpi(images, dpi)

    def forward(self, images: Tensor) -> Tensor:
        """Either kind of suspicion rejects an image. Training teaches the two apart, and so gets both."""
        logits = self.logits(images)
        return logits if self.training else logits.amax(1)

    def logits(self, images: Tensor) -> Tensor:
        """Per image: that it is like the training spoofs, and that it is like an imitation."""
        cell_logits, weights = (each.unflatten(0, (images.shape[0], -1)) for each in self._cells(images))
        return (cell_logits * weights).sum((1, 3, 4)) / weights.sum((1, 3, 4))

    def features(self, images: Tensor) -> Tensor:
        return self.backbone(((images - 0.45) / 0.225).contiguous(memory_format=torch.channels_last))

    def evidence_map(self, image: Tensor) -> Tensor:
        """Over one image (1, 1, H, W): from -1 where it looks live to 1 where it looks like a spoof."""
        cell_logits, weights = self._cells(image)
        cells = (cell_logits[:, self.logits(image).argmax(), None] / 2).tanh() * weights / weights.max()
        values = F.interpolate(cells, (self.tile, self.tile), mode="bilinear")
        positions = self._tiles(torch.arange(image.numel()).view_as(image)).flatten()
        return (
            torch.zeros(image.numel())
            .scatter_reduce(0, positions, values.flatten(), "mean", include_self=False)
            .view(image.shape[2:])
        )

    def _cells(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for each cell of each tile, and weights that favour ridges, and tiles full of them."""
        tiles = self._tiles(images)
        cell_logits = self.head(self.features(tiles)).float()
        ridges = F.interpolate(ridge_weights(tiles), cell_logits.shape[2:])
        return cell_logits, ridges * ridges.mean((2, 3), keepdim=True) + 1e-6

    def _tiles(self, images: Tensor) -> Tensor:
        rows, columns = (self._covering(images.shape[axis], images.device) for axis in (2, 3))
        tiles = images[:, 0].index_select(1, rows).index_select(2, columns)
        return (
            tiles.unflatten(2, (-1, self.tile))
            .unflatten(1, (-1, self.tile))
            .transpose(2, 3)
            .reshape(-1, 1, self.tile, self.tile)
        )

    def _covering(self, length: int, device: torch.device) -> Tensor:
        """The indices of the fewest evenly spaced tiles that cover a side. A short side repeats its last pixel."""
        steps = torch.arange((length + self.tile - 1) // self.tile, device=device)
        starts = steps * (length - self.tile) // steps.max().clamp(min=1)
        return (starts[:, None] + torch.arange(self.tile, device=device)).flatten().clamp(max=length - 1)
