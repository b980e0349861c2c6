# @package _global_
trainer: {name: skyrl, gpus: 2, encoder_threads: 8}

# Any setting of SkyRL's may be added. A launch fills in the data, the folders, the env, the stop
# strings, and the warm-up and intervals in steps.
skyrl:
  data:
    # The rows are in memory, so workers would only cost their start.
    dataloader: {num_workers: 0}
  trainer:
    seed: ${seed}
    epochs: ${epochs}
    max_training_steps: ${max_steps}
    train_batch_size: ${batch_size}
    policy_mini_batch_size: ${.train_batch_size}
    micro_train_batch_size_per_gpu: 4
    micro_forward_batch_size_per_gpu: 4
    # SkyRL drops longer prompts without an error, which would change the arm.
    max_prompt_length: ${context_tokens}
    max_ckpts_to_keep: 2
    # All that SkyRL logs also goes to the run's TensorBoard, whichever logger this is.
    logger: console
    project_name: sqrc
    placement:
      policy_num_gpus_per_node: ${trainer.gpus}
      ref_num_gpus_per_node: ${.policy_num_gpus_per_node}
    policy:
      model:
        path: ${model.path}
      optimizer_config:
        lr: ${learning_rate}
        max_grad_norm: ${max_grad_norm}
    algorithm:
      advantage_estimator: grpo
      use_kl_loss: false
      # These three were SkyRL's defaults when the recipe was made, and no longer are.
      policy_loss_type: regular
      loss_reduction: token_mean
      grpo_norm_by_std: true
      off_policy_correction: {tis_ratio_type: token, token_tis_ratio_clip_high: 2.0}
  generator:
    n_samples_per_prompt: ${samples}
    use_conversation_multi_turn: false
    max_input_length: ${context_tokens}
    sampling_params:
      max_generate_length: ${turn_tokens}
      temperature: ${temperature}
      top_p: ${top_p}
    eval_sampling_params:
      max_generate_length: ${turn_tokens}
      temperature: 0.0
