import pytest
import torch
from torch import nn

from fld.models.dense import Dense


@pytest.mark.parametrize("shape", [(1, 33), (7, 130), (32, 1280), (2, 5, 16)])
def test_it_gives_the_outputs_and_both_orders_of_gradient_of_a_linear_layer(shape):
    torch.manual_seed(0)
    dense, linear = Dense(shape[-1], 19), nn.Linear(shape[-1], 19)
    linear.load_state_dict(dense.state_dict())
    x = torch.randn(shape, requires_grad=True)

    def results(layer):
        output = layer(x)
        (slope,) = torch.autograd.grad(output.tanh().sum(), x, create_graph=True)
        (output.sum() + slope.square().sum()).backward()  # as a gradient penalty does
        return output, slope, layer.weight.grad, layer.bias.grad

    torch.testing.assert_close(results(dense), results(linear), rtol=1e-4, atol=1e-4)


def test_it_follows_autocast():
    with torch.autocast("cpu"):
        assert Dense(8, 4)(torch.ones(2, 8)).dtype == torch.bfloat16
