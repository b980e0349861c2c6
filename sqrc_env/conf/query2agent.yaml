# The settings of `sqrc-train method=query2agent`. docs/query2agent.md explains each one.
defaults:
  - launch
  - recipe
  - model: qwen2.5_3b
  - trainer: skyrl
  - variant: debate
  - launcher: null
  - _self_

data: null
pairs: null
skills: null
kl: 0.01
turn_tokens: 200
sft_batch_size: 8
sft: {learning_rate: 2.0e-5, num_train_epochs: 1}
