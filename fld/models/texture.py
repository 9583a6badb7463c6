"""A linear classifier on how a few frozen filters' responses vary together over the finger."""

from itertools import pairwise

import torch
from timm.layers import BatchNormAct2d
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

from fld.errors import InputError
from fld.models.backbone import create_timm_model
from fld.models.finger import CELL, at_500_dpi
from fld.models.network import Network
from fld.models.texture_distance import LiveDistance
from fld.models.texture_statistics import finger_weights, log_covariance, means, per_position

_FINE, _COARSE = 4, 8  # the strides of the two feature maps
_SURE = 20  # about the logit of a typical print
_NEVER = -30  # the logit of a class that training did not show
# How far from the live prints each boundary lies, towards the spoofs and towards the imitations. Halfway, the
# imitations' would reject live fingers of a kind that training lacks.
_BOUNDARIES = 0.5, 0.65

Moments = tuple[Tensor, Tensor]  # mean and covariance


class Texture(Network):
    """One pass of the trunk feeds four suspicions, and the strongest decides.

    Two are linear: that a print is like the training spoofs, and like an imitation. Two are distances from the live
    prints: of the channels' means, and of the fine texture.
    """

    has_fixed_size = False
    backbone: nn.Sequential

    def __init__(
        self,
        name: str,
        pretrained: bool | str,
        blocks: int,
        penalty: float,
        rank: int,
        rejected_share: float,
        dropout: float,
    ) -> None:
        super().__init__()
        if not (penalty > 0 and rank >= 1 and 0 <= rejected_share < 1):
            raise InputError("texture needs model.penalty > 0, model.rank >= 1 and 0 <= model.rejected_share < 1")
        self._penalty, self._rejected_share = penalty, rejected_share  # private, or they would key the cache
        self.backbone = _trunk(name, pretrained, blocks)
        with torch.no_grad():
            self.sizes = [part.shape[1] for part in self.describe(torch.zeros(1, 1, 64, 64))]
        self.mean = nn.Parameter(torch.zeros(self.sizes[0]), requires_grad=False)
        self.spread = nn.Parameter(torch.ones(self.sizes[0]), requires_grad=False)
        self.distances = nn.ModuleList(LiveDistance(size, rank) for size in self.sizes[1:])
        self.dropout, self.head = nn.Dropout(dropout), nn.Linear(self.sizes[0], 2)

    def resample(self, images: Tensor, dpi: float) -> Tensor:
        return at_500_dpi(images, dpi)

    def forward(self, images: Tensor) -> Tensor:
        return self.decide(self.extract(images))

    def extract(self, images: Tensor) -> Tensor:
        return torch.cat(self.describe(images), 1)

    def decide(self, features: Tensor) -> Tensor:
        """Training teaches the two linear logits apart, and so gets both."""
        texture, *others = features.split(self.sizes, 1)
        with torch.autocast(features.device.type, enabled=False):
            logits = self.head(self.dropout((texture - self.mean) / self.spread))
            if self.training:
                return logits
            distances = [distance(part)[:, None] for distance, part in zip(self.distances, others, strict=True)]
        return torch.cat([logits, *distances], 1).amax(1)

    def maps(self, images: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.backbone[0](((images - 0.45) / 0.225).contiguous(memory_format=torch.channels_last))
        return fine.float(), self.backbone[1](fine).float()

    def describe(self, images: Tensor, weights: Tensor | None = None) -> list[Tensor]:
        """What the classifier reads, over the whole finger; then what each distance reads, over its inside."""
        fine, coarse = self.maps(images)
        weights = finger_weights(images) if weights is None else weights
        with torch.autocast(images.device.type, enabled=False):
            fine_whole, fine_inside = per_position(weights, fine, _FINE).split(1, 1)
            coarse_whole, coarse_inside = per_position(weights, coarse, _COARSE).split(1, 1)
            return [
                torch.cat([log_covariance(fine, fine_whole), log_covariance(coarse, coarse_whole)], 1),
                torch.cat([means(fine, fine_inside), means(coarse, coarse_inside)], 1).flatten(1),
                log_covariance(fine, fine_inside),
            ]

    def evidence_map(self, image: Tensor) -> Tensor:
        """Over one image (1, 1, H, W): each cell's own logit, to first order, from -1 for live to 1 for a spoof."""
        weights = finger_weights(image).requires_grad_()
        logit = self.decide(torch.cat(self.describe(image, weights), 1))
        (gradient,) = torch.autograd.grad(logit, weights)
        ridges = weights[0, 0]
        cells = ((logit * ridges + (gradient * weights).sum(1) * ridges.sum()) / _SURE).tanh().detach()
        return F.interpolate(cells[None], scale_factor=CELL, mode="bilinear")[0, 0, : image.shape[2], : image.shape[3]]

    @torch.no_grad()
    def start_from(self, features: Tensor, is_spoof: Tensor, is_imitation: Tensor, groups: Tensor) -> None:
        """Fit everything after the trunk in closed form."""
        if (~is_spoof).sum() < 2:
            raise InputError("texture needs at least two live training images")
        texture, *others = features.split(self.sizes, 1)
        self.mean.copy_(texture.mean(0))
        self.spread.copy_(texture.std(0) + 1e-6)
        live = self._moments(texture[~is_spoof])
        for index, rows in enumerate([is_spoof & ~is_imitation, is_imitation]):
            self.head.weight[index], self.head.bias[index] = 0, _NEVER
            if rows.any():
                self._discriminate(index, live, self._moments(texture[rows]))
        for distance, part in zip(self.distances, others, strict=True):
            distance.fit(part[~is_spoof], groups[~is_spoof], self._rejected_share)  # type: ignore[operator]

    def _moments(self, texture: Tensor) -> Moments:
        standardised = (texture - self.mean).div_(self.spread)
        return standardised.mean(0).cpu().double(), standardised.T.cov(correction=0).cpu().double()

    def _discriminate(self, index: int, live: Moments, spoof: Moments) -> None:
        """Ridge regression with equal weight for both classes, scaled as Fisher's discriminant to give log-odds."""
        (live_mean, live_covariance), (spoof_mean, spoof_covariance) = live, spoof
        covariance = (live_covariance + spoof_covariance) / 2 + self._penalty * torch.eye(len(live_mean))
        weight = torch.linalg.solve(covariance, spoof_mean - live_mean)
        self.head.weight[index] = weight.float()
        self.head.bias[index] = float(-weight @ live_mean.lerp(spoof_mean, _BOUNDARIES[index]))


def _trunk(name: str, pretrained: bool | str, blocks: int) -> nn.Sequential:
    """Without squeeze-and-excitation, through which the background and the frame's size would reach the finger."""
    net = create_timm_model(name, pretrained, in_chans=1).eval()
    strides = {each["module"]: each["reduction"] for each in getattr(net, "feature_info", [])}
    if [strides.get("blocks.1"), strides.get("blocks.2")] != [_FINE, _COARSE] or not hasattr(net, "conv_stem"):
        raise InputError(f"texture needs a MobileNetV3-Large or an EfficientNet, not {name}")
    if not 1 <= blocks <= len(net.blocks[2]):
        raise InputError(f"model.blocks is from 1 to {len(net.blocks[2])} for {name}, not {blocks}")
    for stage in net.blocks[:3]:
        for block in stage:
            block.se = nn.Identity()
            _fold_batch_norms(block)
    _fold_batch_norms(net)
    return nn.Sequential(nn.Sequential(net.conv_stem, net.bn1, *net.blocks[:2]), net.blocks[2][:blocks])


def _fold_batch_norms(block: nn.Module) -> None:
    """Faster, and no batch can move their statistics. timm's hold the activation too, which stays."""
    for (name, layer), (next_name, next_layer) in pairwise(list(block.named_children())):
        if isinstance(layer, nn.Conv2d) and isinstance(next_layer, BatchNormAct2d):
            setattr(block, name, fuse_conv_bn_eval(layer, next_layer))
            setattr(block, next_name, next_layer.act)
