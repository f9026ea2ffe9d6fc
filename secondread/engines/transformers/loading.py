"""Chooses the device and precision, and loads a model onto them."""

import math
import os
from pathlib import Path
from typing import Any

import psutil
import torch
import transformers
from safetensors import safe_open

from secondread.engines.base import NotEnoughMemory, cannot_load
from secondread.engines.hub import ModelFiles
from secondread.engines.transformers import half
from secondread.engines.transformers.causal import CausalEngine, is_plain
from secondread.engines.transformers.engine import TransformersEngine
from secondread.engines.transformers.seq2seq import Seq2SeqEngine
from secondread.language import gettext as _
from secondread.language import numeral

_WORKING_MEMORY = 2 * 2**30


def load(files: ModelFiles, *, to_train: bool = False) -> TransformersEngine:
    """`to_train`, it has plain layers, and not yet its adapter."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
        model = _load_weights(files, config, to_train)
    except (OSError, ValueError) as error:
        raise cannot_load(files.name, error) from error
    return (Seq2SeqEngine if config.is_encoder_decoder else CausalEngine)(files.name, model, tokenizer)


def best_dtype(device: str) -> torch.dtype:
    """bfloat16 where the processor computes in it. Emulated, it is several times slower than float32."""
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def _load_weights(files: ModelFiles, config: Any, to_train: bool) -> Any:
    weights = _count_weights(files)
    fits_gpu = (
        torch.cuda.is_available() and _needed(weights * best_dtype("cuda").itemsize) < torch.cuda.mem_get_info()[1]
    )
    device = "cuda" if fits_gpu else "cpu"
    dtype = best_dtype(device)
    # These families only ever call their linear layers. Some others reach into the weights.
    halvable = is_plain(config) or config.model_type in ("bart", "mbart", "t5")
    halve = device == "cpu" and dtype == torch.float32 and halvable and half.available() and not to_train
    needed = _needed(weights * (2 if halve else dtype.itemsize))
    free = torch.cuda.mem_get_info()[0] if fits_gpu else psutil.virtual_memory().available
    if needed > free:
        message = _("{name} needs {needed} GB of memory, and {free} GB is free.")
        raise NotEnoughMemory(
            message.format(name=files.name, needed=numeral(needed / 1e9, ".1f"), free=numeral(free / 1e9, ".1f"))
        )
    if device == "cpu":
        # Given a mask, transformers otherwise copies the whole cache once per attention group at every step.
        os.environ.setdefault("TRANSFORMERS_SDPA_FORCE_GQA", "1")
    kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    model = kind.from_pretrained(
        files.folder,
        dtype="auto" if halve else dtype,
        device_map=device,
        # Only the eager kernel can cap attention logits, as Gemma 2 requires.
        attn_implementation="eager" if getattr(config, "attn_logit_softcapping", None) else None,
        trust_remote_code=False,
    )
    if files.adapter and not to_train:
        import peft

        # Not merged: weights of 16 bits would round much of a light tuning away.
        model = peft.PeftModel.from_pretrained(model, files.adapter).get_base_model()
    if halve:
        half.convert(model)
    return model


def _count_weights(files: ModelFiles) -> int:
    count = 0
    for path in Path(files.folder).glob("model*.safetensors"):
        weights: Any = safe_open(path, framework="pt")
        names = weights.keys()
        count += sum(math.prod(weights.get_slice(name).get_shape()) for name in names)
    return count


def _needed(size: int) -> int:
    return size + min(size, _WORKING_MEMORY)
