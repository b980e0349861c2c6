# What every launch of GRPO has.
dry_run: false
prepare: false
sentinel: {threshold: 0.5, patience: 5, stop: false}

# The recipe of PhantomEnvironments.
batch_size: 256
samples: 8
learning_rate: 1.0e-6
warmup: 0.1
max_grad_norm: 1.0
epochs: 1
max_steps: null
temperature: 1.0
top_p: 1.0
turn_tokens: 500
context_tokens: 8192
save_every: 0.1
eval_questions: null
