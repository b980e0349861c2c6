"""`sqrc-train`: Hydra launches, and the SkyRL and TRL back ends."""
