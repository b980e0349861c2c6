# Untried. Its last-token pooling and query instruction come from the model's own files.
name: qwen3-4b
