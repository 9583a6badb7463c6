import numpy as np
import pytest
import timm
import torch

from fld.inference.checkpoint import build_network
from fld.launch.request import Request
from fld.models.dual_resnet import DualAttention
from fld.models.finger import has_finger
from fld.models.pooling import StochasticPool
from tests.helpers import REPOSITORY, a_print, launch, run_fld, weights

# texture starts from a closed-form fit, and has its own tests.
MODELS = sorted(file.stem for file in (REPOSITORY / "conf/model").glob("*.yaml") if file.stem != "texture")


def settings(*overrides):
    return Request("train", overrides).jobs()[0].values


def network(*overrides):
    return build_network(settings("pretrained=false", *overrides)["model"])


def test_effb0_se_has_the_papers_parameter_count():
    model = network("model=effb0_se")
    model.freeze_backbone()
    assert sum(weight.numel() for weight in model.parameters() if weight.requires_grad) == 2_002_049


@pytest.mark.parametrize("augment", ["false", "true"])
def test_a_frozen_backbone_does_not_move(prints, tmp_path, augment):
    data = ["data=folder", f"data.root={prints}/Alpha"]
    (run,) = launch("train", tmp_path, *data, "image_size=32", "epochs=2", "logger=csv", f"augment={augment}")
    after = weights(run)
    imagenet = timm.create_model("efficientnet_b0.ra_in1k", pretrained=True, num_classes=0).state_dict()
    assert all(after[f"backbone.net.{name}"].equal(tensor) for name, tensor in imagenet.items())


@pytest.mark.parametrize(("depth", "channels"), [(34, [64, 256, 512]), (50, [256, 1024, 2048])])
def test_attention_follows_three_stages_and_is_the_only_difference(depth, channels):
    dual, seen = network(f"model=resnet{depth}_dual").eval(), []
    for module in dual.modules():
        if isinstance(module, DualAttention):
            module.register_forward_hook(lambda _, inputs, output: seen.append(tuple(output.shape[1:3])))
    dual(torch.rand(1, 1, 224, 224))
    assert seen == list(zip(channels, [56, 14, 7], strict=True))
    assert {name for name in dual.state_dict() if "attention" not in name} == set(
        network(f"model=resnet{depth}").state_dict()
    )


def test_the_stems_pool_can_be_swapped():
    assert isinstance(network("model=resnet34_dual", "model.pool_stem=true").backbone.net.maxpool, StochasticPool)


def test_each_model_brings_its_recipe_and_an_override_wins():
    def recipe(*overrides):
        job = Request("train", overrides).jobs()[0]
        return [
            job.choices["pool"],
            *(job.values[key] for key in ("lr", "dropout", "epochs", "batch_size", "augment", "pretrained")),
        ]

    assert recipe() == ["avg", 1e-4, 0.4, 30, 32, False, True]
    assert recipe("model=resnet50_dual") == recipe("model=xception") == ["stoch", 1e-4, 0.3, 20, 16, True, True]
    assert recipe("pool=max", "epochs=3", "model=effb0_se") == ["max", 1e-4, 0.4, 3, 32, False, True]
    assert network("model=inception_v3").backbone.image_size == 299


@pytest.mark.parametrize("model", [*(f"model={name}" for name in MODELS), "model=timm model.name=test_vit"])
def test_every_model_trains_a_step(prints, tmp_path, model):
    job = [*model.split(), "pretrained=false", *(["image_size=96"] if "native" not in model else [])]
    data = ["data=folder", f"data.root={prints}/Alpha", "test=false", "logger=csv"]
    (run,) = launch("train", tmp_path, *job, *data, "epochs=1", "batch_size=4", "trainer.limit_train_batches=1")
    torch.manual_seed(0)
    before, after = network(*job).state_dict(), weights(run)
    last_layer = [name for name in after if name.endswith("weight")][-1]
    assert 0 < (after[last_layer] - before[last_layer]).abs().max() < 0.01
    (run.path / "model.ckpt").unlink()


def test_a_failed_download_names_the_way_out(tiny, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("timm.models._builder.load_pretrained", refuse)
    result = run_fld("train", *tiny, "pretrained=true", f"out={tmp_path}")
    assert result.status == 1
    assert "pretrained=false" in result.err


def test_a_failed_download_names_the_host_that_it_tried(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("timm.models._builder.load_pretrained", None)
    result = run_fld("train", *tiny[:4], "model=xception", "logger=csv", f"out={tmp_path}")
    assert "github.com" in result.err and "huggingface" not in result.err


def sees_finger(pixels, dpi=500):
    return has_finger(torch.from_numpy(pixels.clip(0, 255).astype(np.uint8))[None], dpi).item()


def test_the_gate_passes_faint_partial_and_fine_prints():
    pixels = a_print(shape=(300, 260))
    partial = np.full_like(pixels, 235)
    partial[100:170, 90:160] = pixels[100:170, 90:160]
    assert sees_finger(220 + (pixels - 235.0) * 0.08) and sees_finger(partial) and sees_finger(255 - pixels)
    assert sees_finger(a_print(shape=(600, 520), dpi=1000), dpi=1000)


def test_the_gate_stops_images_without_a_finger():
    random = np.random.default_rng(0)
    rows, columns = np.indices((372, 312))
    platen = 200 - ((rows - 186) ** 2 + (columns - 156) ** 2) / 600 + random.normal(0, 3, rows.shape)
    framed = platen.copy()
    framed[:10], framed[:, -10:], framed[200:203] = 0, 0, 40
    noise = random.integers(0, 256, rows.shape)
    for pixels in (0 * rows, 0 * rows + 255, platen, framed, noise, columns * 0.8, np.zeros((1, 1))):
        assert not sees_finger(pixels)
