"""The prefix tree against plain forward passes, on a tiny random model of each family that uses it."""

import pytest
import torch
import transformers

from secondread.engines.transformers import half
from secondread.engines.transformers.causal import PLAIN_ATTENTION, is_plain
from secondread.engines.transformers.tree import TokenTree

SEQUENCES = [[*range(3, 90)] * 3 + ending for ending in ([5, 6, 7], [5, 9], [8])] + [[4, 4]]
FAMILIES = pytest.mark.parametrize("family", [*sorted(PLAIN_ATTENTION), "granitemoehybrid"])


def tiny(family):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4, "num_key_value_heads": 2}
    tokens = {"vocab_size": 100, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    if family == "granitemoehybrid":
        sizes |= {"layer_types": ["attention"] * 4, "num_local_experts": 0, "position_embedding_type": "rope"}
        sizes |= {"shared_intermediate_size": 48, "mamba_n_heads": 4}
    config = transformers.AutoConfig.for_model(family, num_hidden_layers=4, initializer_range=0.2, **sizes, **tokens)
    return transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()


def alone(model, sequences):
    return torch.stack([model(torch.tensor([sequence])).logits[0, -1] for sequence in sequences])


@FAMILIES
@torch.inference_mode()
def test_a_tree_gives_each_sequence_the_logits_it_has_alone(family):
    model = tiny(family)
    assert is_plain(model.config)
    expected, after = alone(model, SEQUENCES), alone(model, [[*sequence, 11] for sequence in SEQUENCES])
    tree = TokenTree(model, 300)
    tips = [tree.add(sequence)[-1] for sequence in SEQUENCES]
    assert max(tips) + 1 == 261 + 3 + 1 + 1 + 2
    torch.testing.assert_close(tree.logits(tips), expected, atol=1e-3, rtol=0)
    torch.testing.assert_close(tree.logits([tree.add([11], tip)[0] for tip in tips]), after, atol=1e-3, rtol=0)


@pytest.mark.skipif(not half.available(), reason="this processor has no FBGEMM kernels")
@FAMILIES
@torch.inference_mode()
def test_half_weights_hold_a_bfloat16_checkpoint(family):
    expected = alone(tiny(family).bfloat16().float(), SEQUENCES)
    model = tiny(family).bfloat16()
    half.convert(model)
    torch.testing.assert_close(alone(model, SEQUENCES), expected, atol=1e-3, rtol=0)


def test_a_granite_with_recurrent_layers_stays_out_of_trees():
    config = transformers.AutoConfig.for_model(
        "granitemoehybrid", num_hidden_layers=2, num_local_experts=0, layer_types=["mamba", "attention"]
    )
    assert not is_plain(config)
