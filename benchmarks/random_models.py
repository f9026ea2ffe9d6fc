"""Models of real size with random weights. They cost what the real ones do, and need only a tokenizer's download."""

from pathlib import Path

import torch
import transformers

_CHAT, _BART, _T5 = "HuggingFaceTB/SmolLM2-135M-Instruct", "facebook/bart-large-cnn", "google/flan-t5-small"
# A tokenizer, a model type, and the sizes. Llama's own tokenizer is gated.
SHAPES = {
    "llama-3.1-8b": (_CHAT, "llama", {
        "vocab_size": 128256, "hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32,
        "num_attention_heads": 32, "num_key_value_heads": 8, "max_position_embeddings": 131072,
    }),
    "bart-large": (_BART, "bart", {"forced_eos_token_id": None}),  # Its sizes are the type's defaults.
    "flan-t5-base": (_T5, "t5", {
        "d_model": 768, "d_ff": 2048, "num_layers": 12, "num_heads": 12, "feed_forward_proj": "gated-gelu",
        "decoder_start_token_id": 0,
    }),
}  # fmt: skip


def save_random(shape: str, folder: Path, **changes: object) -> str:
    source, family, sizes = SHAPES[shape]
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    marks = {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    config = transformers.AutoConfig.for_model(family, **marks, **sizes | changes)
    kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        kind.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
