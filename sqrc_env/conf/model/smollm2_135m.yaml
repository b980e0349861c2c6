# @package _global_
model: {path: HuggingFaceTB/SmolLM2-135M-Instruct}
# Its window is 8,192 tokens, and must hold one more turn.
context_tokens: 7680
