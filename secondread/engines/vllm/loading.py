"""Starts vLLM on one model, inside this process."""

import json
import os
from pathlib import Path
from typing import Any, get_args

import psutil
import torch
import transformers
from vllm import EngineArgs, LLMEngine
from vllm.config import StructuredOutputsConfig
from vllm.config.lora import MaxLoRARanks
from vllm.lora.request import LoRARequest
from vllm.platforms import current_platform

from secondread.engines.base import NotEnoughMemory, cannot_load
from secondread.engines.hub import ADAPTER_FILES, ModelFiles
from secondread.engines.tokens import context_of
from secondread.engines.transformers.loading import best_dtype
from secondread.engines.vllm import memory
from secondread.engines.vllm.engine import VllmEngine
from secondread.language import gettext as _

_ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    # The model's process is already a child. With no engine or worker below it, none can outlive it and hold the GPU.
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    # torch.distributed listens on a port even for one device.
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}


def load(files: ModelFiles) -> VllmEngine:
    os.environ.update(_ENVIRONMENT)
    transformers.logging.set_verbosity_error()
    try:
        config = transformers.AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
        arguments = EngineArgs(
            model=files.folder,
            trust_remote_code=False,
            load_format="safetensors",
            generation_config="vllm",
            enable_prefix_caching=True,
            structured_outputs_config=StructuredOutputsConfig(backend="guidance"),
            language_model_only=True,
            disable_log_stats=True,
            use_tqdm_on_load=False,
            **_sizes(files, config, context_of(config, tokenizer)),
            **_lora(files),
        )
        core = LLMEngine.from_engine_args(arguments)
        adapter = LoRARequest("adapter", 1, files.adapter) if files.adapter else None
        if adapter:
            core.add_lora(adapter)
    except torch.OutOfMemoryError as error:
        raise NotEnoughMemory(_("{name} does not fit in the GPU's free memory.").format(name=files.name)) from error
    except (OSError, ValueError, RuntimeError) as error:
        raise cannot_load(files.name, error) from error
    ends = core.model_config.try_get_generation_config().get("eos_token_id")
    return VllmEngine(core, adapter, tokenizer, ends)


def _sizes(files: ModelFiles, config: Any, limit: int) -> dict[str, Any]:
    if on_cpu := current_platform.is_cpu():
        dtype, free, total = best_dtype("cpu"), psutil.virtual_memory().available, psutil.virtual_memory().total
    else:
        dtype, (free, total) = torch.half, torch.cuda.mem_get_info()  # Or bfloat16, which vLLM chooses where it can.
    stored = sum(path.stat().st_size for path in Path(files.folder).glob("model*.safetensors"))
    weights = stored * dtype.itemsize // (config.dtype or dtype).itemsize
    per_token = memory.cached_per_token(config.get_text_config()) * dtype.itemsize
    plan = memory.plan(
        files.name, weights=weights, per_token=per_token, limit=limit, free=free, total=total, on_gpu=not on_cpu
    )
    return {
        "dtype": dtype if on_cpu else "auto",
        "enforce_eager": on_cpu,
        "max_model_len": plan.context,
        "kv_cache_memory_bytes": plan.cache_bytes,
        # Given the cache's size, vLLM only checks that this share is free.
        "gpu_memory_utilization": weights / total,
        # vLLM's defaults grow with the GPU. These keep a step within the plan's working memory.
        "max_num_batched_tokens": 4096,
        "max_num_seqs": 128,
    }


def _lora(files: ModelFiles) -> dict[str, Any]:
    if not files.adapter:
        return {}
    config = json.loads(Path(files.adapter, ADAPTER_FILES[0]).read_bytes())
    rank = max([config["r"], *(config.get("rank_pattern") or {}).values()])
    sizes = get_args(MaxLoRARanks)
    return {"enable_lora": True, "max_lora_rank": next((size for size in sizes if size >= rank), sizes[-1])}
