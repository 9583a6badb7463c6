"""The baseline: both papers' models as one would write them on stock Lightning, timm and albumentations.

It shares no code with fld, so that none of fld's choices can speed it up. It reads a run's samples.csv for the
same images and split, and prints one line of JSON.
"""

import argparse
import csv
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import albumentations as A
import cv2
import lightning as L
import timm
import torch
from albumentations.pytorch import ToTensorV2
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset
from torchmetrics.classification import BinaryAccuracy


class Prints(Dataset):
    def __init__(self, rows: list[dict[str, str]], augment: bool) -> None:
        turn = [A.Affine(rotate=(-20, 20), scale=(0.9, 1.1), p=1)] if augment else []
        self.rows, self.transform = rows, A.Compose([A.Resize(224, 224), *turn, A.Normalize(), ToTensorV2()])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[Tensor, float]:
        row = self.rows[index]
        return self.transform(image=cv2.imread(row["path"]))["image"], float(row["is_bonafide"] == "False")


class Gated(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x * super().forward(x)


class RandomPool(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        x = x.flatten(2)
        if self.training:
            return x.gather(2, torch.multinomial(x.flatten(0, 1) + 1e-12, 1).view(len(x), -1, 1))[..., 0]
        return (x * x).sum(2) / (x.sum(2) + 1e-12)


def effb0_se() -> nn.Sequential:
    backbone = timm.create_model("efficientnet_b0.ra_in1k", pretrained=True, num_classes=0).requires_grad_(False)
    layers = [Gated(nn.Linear(1280, 640), nn.ReLU(), nn.Linear(640, 1280), nn.Sigmoid())]
    for inputs, outputs in ((1280, 256), (256, 128)):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.BatchNorm1d(outputs), nn.Dropout(0.4)]
    return nn.Sequential(backbone.eval(), *layers, nn.Linear(128, 1))


def resnet50_dual() -> nn.Sequential:
    backbone = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0, global_pool="")
    for stage, c in ((backbone.layer1, 256), (backbone.layer3, 1024), (backbone.layer4, 2048)):
        squeeze = [nn.AdaptiveAvgPool2d(1), nn.Conv2d(c, c // 16, 1), nn.ReLU(), nn.Conv2d(c // 16, c, 1)]
        stage.append(Gated(*squeeze, nn.BatchNorm2d(c), nn.Sigmoid()))
        stage.append(Gated(nn.Conv2d(c, 1, 3, padding=1), nn.BatchNorm2d(1), nn.Sigmoid()))
    head = [nn.Linear(2048, 512), nn.ReLU(), nn.Dropout(0.3), nn.Linear(512, 128), nn.ReLU(), nn.Dropout(0.3)]
    return nn.Sequential(backbone, RandomPool(), *head, nn.Linear(128, 1))


class Classifier(L.LightningModule):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network, self.accuracy = network, BinaryAccuracy()
        self.epoch_starts: list[float] = []

    def on_train_epoch_start(self) -> None:
        self.epoch_starts.append(time.perf_counter())

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return F.binary_cross_entropy_with_logits(self.network(batch[0])[:, 0], batch[1].float())

    def validation_step(self, batch: tuple[Tensor, Tensor]) -> None:
        logits = self.network(batch[0])[:, 0]
        self.accuracy(logits.sigmoid(), batch[1])
        self.log_dict({"val_loss": F.binary_cross_entropy_with_logits(logits, batch[1].float()), "acc": self.accuracy})

    def predict_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return torch.stack([self.network(batch[0])[:, 0] > 0, batch[1] > 0], 1)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam([weight for weight in self.parameters() if weight.requires_grad], 1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("model", choices=["effb0_se", "resnet50_dual"])
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--no-test", action="store_true")
    arguments = parser.parse_args()
    L.seed_everything(0)
    is_dual = arguments.model == "resnet50_dual"
    rows = list(csv.DictReader(arguments.samples.read_text().splitlines()))

    def loader(split: str) -> DataLoader:
        images = Prints([row for row in rows if row["split"] == split], augment=is_dual and split == "train")
        workers = {"num_workers": arguments.workers, "persistent_workers": arguments.workers > 0}
        return DataLoader(images, 16 if is_dual else 32, shuffle=split == "train", **workers)

    model = Classifier(resnet50_dual() if is_dual else effb0_se())
    with TemporaryDirectory() as folder:
        best = ModelCheckpoint(folder, monitor="val_loss")
        trainer = L.Trainer(
            max_epochs=arguments.epochs, devices=1, callbacks=[best], logger=False, num_sanity_val_steps=0
        )
        trainer.fit(model, loader("train"), loader("val"))
        result = {"epoch_seconds": (time.perf_counter() - model.epoch_starts[0]) / arguments.epochs}
        if not arguments.no_test:
            predicted, is_spoof = torch.cat(trainer.predict(model, loader("test"), ckpt_path="best")).T
            result["ace"] = float(predicted[~is_spoof].float().mean() + (~predicted[is_spoof]).float().mean()) / 2
    print("\n" + json.dumps(result))


if __name__ == "__main__":
    main()
