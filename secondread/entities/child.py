"""The other end of `pretrained.Taggers`: loads one tagger, and tags texts until its parent goes away."""

from collections.abc import Sequence
from typing import Any

from secondread.engines.hub import ModelFiles
from secondread.engines.serving import Parent, serving
from secondread.entities.records import Span

_BATCH = 16
_LONGEST = 512


def load(files: ModelFiles) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tagger = transformers.pipeline("token-classification", files.folder, aggregation_strategy="first")
    # Many tokenizers state no limit, and RoBERTa keeps two positions for padding.
    positions = getattr(tagger.model.config, "max_position_embeddings", _LONGEST + 2) - 2
    tagger.tokenizer.model_max_length = min(tagger.tokenizer.model_max_length, positions, _LONGEST)
    return tagger


def tag(tagger: Any, texts: Sequence[str]) -> list[list[Span]]:
    """A long text is read in windows that overlap by a quarter. Texts of like length share a batch."""
    order = sorted({text for text in texts if text.strip()}, key=lambda text: (len(text), text))
    found = tagger(order, batch_size=_BATCH, stride=tagger.tokenizer.model_max_length // 4) if order else []
    spans = {
        text: [(int(each["start"]), int(each["end"]), each["entity_group"]) for each in own]
        for text, own in zip(order, found, strict=True)
    }
    return [spans.get(text, []) for text in texts]


def _serve(parent: Parent) -> None:
    tagger = None
    while True:
        files, texts = parent.pipe.recv()
        parent.model = files.name
        tagger = tagger or load(files)
        parent.pipe.send(tag(tagger, texts))


if __name__ == "__main__":
    with serving() as parent:
        _serve(parent)
