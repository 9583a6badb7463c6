"""Any timm backbone under the dual-attention paper's three-layer head."""

from torch import nn

from fld.errors import InputError
from fld.models.backbone import Backbone
from fld.models.dense import Dense
from fld.models.network import PooledNetwork
from fld.models.pooling import Pool


class PlainNetwork(PooledNetwork):
    def __init__(
        self, name: str, pretrained: bool, image_size: int | None, pool: Pool, dropout: float, pool_stem: bool = False
    ) -> None:
        backbone = Backbone(name, pretrained, image_size)
        if pool_stem:
            if not hasattr(backbone.net, "maxpool"):
                raise InputError(f"model.pool_stem needs a ResNet, not {name}")
            backbone.net.maxpool = type(pool)(window=(3, 2, 1))

        def dense(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(Dense(inputs, outputs), nn.ReLU(), nn.Dropout(dropout))

        super().__init__(
            backbone, pool, nn.Sequential(dense(backbone.channels, 512), dense(512, 128), nn.Linear(128, 1))
        )
