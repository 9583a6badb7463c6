import pytest
import torch
from torch.nn import functional as F

from fld.models.pooling import AveragePool, MaxPool, StochasticPool

WINDOWS = [None, (2, 2, 0)]


def square(*values, copies=1):
    return torch.tensor(values, dtype=torch.float32).view(1, 1, 2, 2).repeat(copies, 1, 1, 1).requires_grad_()


@pytest.mark.parametrize("window", WINDOWS)
def test_training_draws_in_proportion_and_only_the_drawn_value_gets_the_gradient(window):
    torch.manual_seed(0)
    x = square(1, 3, 0, -2, copies=20_000)
    drawn = StochasticPool(window)(x).flatten()
    assert set(drawn.tolist()) == {1, 3}
    assert (drawn == 1).float().mean().item() == pytest.approx(0.25, abs=0.01)
    drawn.sum().backward()
    assert x.grad.flatten(1).equal(F.one_hot((drawn == 3).long(), 4).float())


@pytest.mark.parametrize("window", WINDOWS)
def test_evaluation_gives_the_expected_value(window):
    assert StochasticPool(window).eval()(square(1, 3, 0, -2)).item() == 2.5


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("training", [True, False])
def test_all_zeros_give_zero_and_a_finite_gradient(window, training):
    x = square(0, 0, 0, 0)
    pooled = StochasticPool(window).train(training)(x)
    pooled.backward()
    assert pooled.item() == 0
    assert x.grad.isfinite().all()


def test_max_and_average():
    assert (MaxPool()(square(1, 3, 0, 0)).item(), AveragePool()(square(1, 3, 0, 0)).item()) == (3, 1)


def test_overlapping_windows_draw_from_their_own_window():
    x = torch.rand(2, 3, 9, 8) + 0.1
    drawn = StochasticPool((3, 2, 1))(x)
    assert (F.unfold(x, 3, padding=1, stride=2).view(2, 3, 9, 5, 4) == drawn[:, :, None]).any(2).all()
