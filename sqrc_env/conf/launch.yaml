# What every launch of `sqrc-train` has.
defaults:
  - override hydra/job_logging: none
  - _self_

seed: 1
run_dir: null
runs_dir: runs

hydra:
  job: {name: sqrc-train}
  help:
    template: |
      Train a search agent with GRPO, or one of the companion methods. The same command resumes.

        sqrc-train arm=D seed=1                  on SkyRL; dry_run=true starts no workers
        sqrc-train trainer=local model=smollm2_135m scale=tiny max_steps=2
        sqrc-train experiment=core               every arm, on two seeds
        sqrc-train -m arm=C,D seed=1,2           any sweep
        sqrc-train method=routing routes=DIR     or method=query2agent; each has its own --help

      Groups, chosen as GROUP=NAME:

      $APP_CONFIG_GROUPS
      Settings, changed as NAME=VALUE. SQRC's docs/training.md explains them.

      $CONFIG
  run: {dir: .}
  output_subdir: null
  sweep:
    dir: ${runs_dir}/sweeps/${now:%Y%m%d-%H%M%S}
    subdir: .
