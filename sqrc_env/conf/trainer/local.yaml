# @package _global_
trainer:
  name: local
  lora_rank: 0
  micro_batch_size: 2
  warm_start: {episodes: 0, batch_size: 8, learning_rate: 1.0e-4}

# The recipe, cut to the size of a CPU or one GPU.
batch_size: 4
samples: 4
learning_rate: 5.0e-6
turn_tokens: 128
eval_questions: 32

# Any field of TRL's GRPOConfig and SFTConfig may be added.
grpo: {}
sft: {}
