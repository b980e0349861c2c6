"""Faster float32 linear layers for inference on x86 CPUs.

PyTorch gives float32 products to MKL, which packs the weights again on every call and is slow on
AMD processors. These are the oneDNN operators that its own compiler uses instead.
"""

import torch

_TYPICAL_ROWS = 512


class _PackedLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        # Some models read a layer's weight themselves.
        self.weight, self.bias = linear.weight, linear.bias
        self._packed = torch.ops.mkldnn._reorder_linear_weight(self.weight.detach(), _TYPICAL_ROWS)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs, self._packed, self.bias, "none", [], ""
        )
        return outputs


def pack_linear_layers(model: torch.nn.Module) -> None:
    """After it the model can be neither trained nor moved. Elsewhere it changes nothing."""
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not is_x86 or not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return
    for module in list(model.modules()):
        for name, layer in module.named_children():
            if type(layer) is torch.nn.Linear and layer.weight.type() == "torch.FloatTensor":
                setattr(module, name, _PackedLinear(layer))
