# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 1,2
      arm: A,B,C,D,placebo,mirror_plain,mirror_constraint
