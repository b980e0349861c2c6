# @package _global_
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  mode: MULTIRUN
  launcher:
    gpus_per_node: ${oc.select:trainer.gpus,1}
    cpus_per_task: 16
    mem_gb: 256
    timeout_min: 1440
    # A job that is preempted or runs out of time is queued again, and resumes its run.
    max_num_timeout: 10
