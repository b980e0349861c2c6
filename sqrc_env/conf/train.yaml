# The settings of `sqrc-train`, beside those of study.yaml. docs/training.md explains each one.
defaults:
  - study
  - launch
  - recipe
  - _self_
  - model: qwen2.5_3b
  - trainer: skyrl
  - experiment: null
  - launcher: null
  - override arm: D

study: null
prompt: null
gates: {override: false}
