"""SFT and GRPO on TRL, on a CPU or one GPU."""
