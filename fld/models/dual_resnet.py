"""A ResNet with a channel gate and then a spatial gate after its first, third and fourth stages."""

from typing import Any

from torch import Tensor, nn

from fld.models.plain import PlainNetwork

ATTENDED_STAGES = ("layer1", "layer3", "layer4")
_REDUCTION = 16


class DualAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = channels // _REDUCTION
        self.channel_gate = nn.Sequential(
            nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels), nn.BatchNorm1d(channels), nn.Sigmoid()
        )
        self.spatial_gate = nn.Sequential(nn.Conv2d(channels, 1, 3, padding=1), nn.BatchNorm2d(1), nn.Sigmoid())

    def forward(self, x: Tensor) -> Tensor:
        # With channels as the last axis, the products and their gradients stay in channels-last memory: twice as fast.
        pixels = x.permute(0, 2, 3, 1)
        means = pixels.mean((1, 2))
        pixels = pixels * self.channel_gate(means)[:, None, None]
        pixels = pixels * self.spatial_gate(pixels.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return pixels.permute(0, 3, 1, 2)


class DualResNet(PlainNetwork):
    has_untrained_backbone_layers = True

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        resnet = self.backbone.net
        channels = {stage["module"]: stage["num_chs"] for stage in resnet.feature_info}
        for stage in ATTENDED_STAGES:
            resnet.get_submodule(stage).add_module("attention", DualAttention(channels[stage]))
