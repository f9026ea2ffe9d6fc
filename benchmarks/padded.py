"""The transformers engine with ordinary batches: sorted by length, padded on the left, and sharing no prefix."""

from collections.abc import Iterator

import torch
from transformers import DynamicCache

from secondread.engines.transformers.causal import CausalEngine
from secondread.engines.transformers.engine import Job, Step
from secondread.engines.transformers.tree import ReservedLayer

_PADDING = 1.1


class PaddedEngine(CausalEngine):
    def _batches(self, jobs: list[Job]) -> Iterator[list[Job]]:
        """Of 8 to 64 rows, the fewest are fastest for rankings, and the most for answers.

        Long replies are bound by reading the weights, so they share a batch whatever its padding.
        """
        batch: list[Job] = []
        for job in sorted(jobs, key=lambda job: len(job.prompt)):
            full = len(batch) >= (8 if job.room <= 16 else 64)
            if full or (batch and job.room <= 64 and len(job.prompt) > _PADDING * len(batch[0].prompt)):
                yield batch
                batch = []
            batch.append(job)
        if batch:
            yield batch

    def _start(self, batch: list[Job]) -> tuple[torch.Tensor, Step]:
        prompts = {"input_ids": [list(job.prompt) for job in batch]}
        padded = self.tokenizer.pad(prompts, padding_side="left", return_tensors="pt").to(self.model.device)
        mask, cache = padded["attention_mask"], DynamicCache()
        capacity = mask.shape[1] + max(job.room for job in batch)
        cache.layers = [_Layer(capacity) for _ in range(self.model.config.num_hidden_layers)]

        def read(tokens: torch.Tensor) -> torch.Tensor:
            positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
            options = {"attention_mask": mask, "position_ids": positions, "logits_to_keep": 1}
            return self.model(input_ids=tokens, cache=cache, use_cache=True, **options).logits[:, -1]

        def step(rows: list[int], tokens: list[int]) -> torch.Tensor:
            nonlocal mask
            if len(rows) < len(mask):
                cache.batch_select_indices(torch.tensor(rows, device=mask.device))
            mask = torch.nn.functional.pad(mask[rows], (0, 1), value=1)
            return read(torch.tensor(tokens, device=mask.device)[:, None])

        return read(padded["input_ids"]), step


class _Layer(ReservedLayer):
    def batch_select_indices(self, indices: torch.Tensor) -> None:
        self._stores = [store[indices] for store in self._stores]
