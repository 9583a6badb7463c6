"""TL-Efficient-SE: a squeeze-and-excitation gate and a small classifier on pooled EfficientNet features."""

from torch import Tensor, nn

from fld.models.backbone import Backbone
from fld.models.dense import Dense
from fld.models.network import PooledNetwork
from fld.models.pooling import Pool


class SqueezeExcitation(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = channels // 2
        self.gate = nn.Sequential(Dense(channels, hidden), nn.ReLU(), Dense(hidden, channels), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gate(features)


class EfficientSE(PooledNetwork):
    def __init__(self, name: str, pretrained: bool, image_size: int | None, pool: Pool, dropout: float) -> None:
        backbone = Backbone(name, pretrained, image_size)

        def dense(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(Dense(inputs, outputs), nn.ReLU(), nn.BatchNorm1d(outputs), nn.Dropout(dropout))

        channels = backbone.channels
        head = nn.Sequential(SqueezeExcitation(channels), dense(channels, 256), dense(256, 128), nn.Linear(128, 1))
        super().__init__(backbone, pool, head)
