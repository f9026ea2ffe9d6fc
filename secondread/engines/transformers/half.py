"""Half-precision weights with float32 arithmetic, for x86 processors that cannot compute in bfloat16.

Decoding is bound by reading the weights. FBGEMM reads them as float16, which holds a bfloat16 checkpoint all but
exactly, so a step takes under half the time and the model half the memory.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch


def available() -> bool:
    return "fbgemm" in torch.backends.quantized.supported_engines


def convert(model: Any) -> None:
    """Replaces the model's linear layers in place, one at a time, and widens its other weights to float32."""

    def replace(name: str) -> None:
        model.set_submodule(name, _HalfLinear(model.get_submodule(name)))

    names = [name for name, module in model.named_modules() if type(module) is torch.nn.Linear and ".lora_" not in name]
    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as threads:
        list(threads.map(replace, names))
    model.float()


class _HalfLinear(torch.nn.Module):
    weight = None  # T5 looks at this to decide on a cast.

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        bias = None if linear.bias is None else linear.bias.detach().float()
        self._packed = torch.ops.quantized.linear_prepack_fp16(linear.weight.detach().float(), bias)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(states, self._packed)
