"""Language models behind two batched calls: generate text, and weigh listed continuations."""
