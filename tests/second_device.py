"""Runs fld's commands on a second torch device, whose tensors hold CPU data but never mix with CPU tensors.

    python -m tests.second_device 'COMMAND ARGUMENTS' ...

It shows where code forgets a device. It has no CUDA kernels, autocast or memory shared between processes.
"""

import shlex
import sys
from importlib import import_module

import torch
from lightning import Trainer
from lightning.pytorch.accelerators import CPUAccelerator
from lightning.pytorch.strategies import SingleDeviceStrategy
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("second")
torch.second.get_amp_supported_dtype = lambda: [torch.bfloat16, torch.float16]
DEVICE, aten = torch.device("second", 0), torch.ops.aten
CROSS_DEVICES = {aten.copy_, aten._to_copy, aten.index, aten.index_put_, aten._has_compatible_shallow_copy_type}
operations = 0


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, data):
        layout = (data.shape, data.stride(), data.storage_offset())
        tensor = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=data.dtype, device=DEVICE)
        tensor.cpu_data = data
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        return dispatch(operation, arguments, options or {})

    def __reduce_ex__(self, protocol):
        return self.cpu_data.__reduce_ex__(protocol)

    def __repr__(self):
        return f"OnDevice({self.cpu_data})"

    def tolist(self):
        return self.cpu_data.tolist()


class NewTensors(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        return dispatch(operation, arguments, options or {})


def dispatch(operation, arguments, options):
    global operations
    tensors = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, torch.Tensor)]
    wrapped = {id(tensor.cpu_data): tensor for tensor in tensors if isinstance(tensor, OnDevice)}
    target = options.get("device")
    if not wrapped and target != DEVICE and getattr(target, "type", None) != DEVICE.type:
        return operation(*arguments, **options)
    has_cpu_array = any(tensor.ndim for tensor in tensors if not isinstance(tensor, OnDevice))
    if wrapped and has_cpu_array and operation.overloadpacket not in CROSS_DEVICES:
        raise RuntimeError(f"{operation} got tensors on two devices")

    operations += 1
    is_leaving = getattr(target, "type", None) == "cpu"
    is_leaving = is_leaving or (operation is aten.copy_.default and not isinstance(arguments[0], OnDevice))
    arguments, options = tree_map_only(OnDevice, lambda tensor: tensor.cpu_data, (arguments, options))
    result = operation(*arguments, **(options | {"device": torch.device("cpu")} if target else options))

    def back_on_device(data):
        return wrapped[id(data)] if operation._schema.is_mutable and id(data) in wrapped else OnDevice(data)

    return result if is_leaving else tree_map_only(torch.Tensor, back_on_device, result)


def empty(size, dtype=None, memory_format=None, **_):
    return OnDevice(torch.empty(size, dtype=dtype, memory_format=memory_format))


def empty_strided(size, stride, dtype=None, **_):
    return OnDevice(torch.empty_strided(size, stride, dtype=dtype))


def copy_from(source, destination, non_blocking=False):
    getattr(destination, "cpu_data", destination).copy_(getattr(source, "cpu_data", source))
    return destination


class Accelerator(CPUAccelerator):
    def setup_device(self, device):
        pass


def trainer_on_device(**arguments):
    return Trainer(**arguments | {"accelerator": "auto", "strategy": SingleDeviceStrategy(DEVICE, Accelerator())})


def main(commands):
    kernels = torch.library.Library("aten", "IMPL")  # torch.tensor(device=...) goes past dispatch modes
    for name, kernel in {"empty.memory_format": empty, "empty_strided": empty_strided, "_copy_from": copy_from}.items():
        kernels.impl(name, kernel, "PrivateUse1")
    import_module("fld.jobs.hardware")._device = lambda trainer, share: DEVICE
    import_module("fld.jobs.trainer").Trainer = trainer_on_device
    for command in commands:
        name, *arguments = shlex.split(command)
        before = operations
        try:
            with NewTensors(), torch.autograd.set_multithreading_enabled(False):
                import_module(f"fld.{name}").main(arguments)
        except SystemExit as exit:
            if exit.code:
                raise
        print(f"on the device: {name} {operations - before}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
