"""GRPO on SkyRL."""
