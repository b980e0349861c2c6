# The settings of `sqrc-train method=routing`. docs/routing.md explains each one.
defaults:
  - launch
  - _self_
  - launcher: null

routes: null
batch_size: 8
micro_batch_size: 4
lora_rank: 0
alpha: 1.0

# Any field of TRL's SFTConfig and DPOConfig may be added.
sft: {learning_rate: 2.0e-5, num_train_epochs: 2}
dpo: {learning_rate: 5.0e-6, num_train_epochs: 1, beta: 0.1}
