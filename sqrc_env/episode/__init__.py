"""The rules of an episode: tags, scoring and mu. Nothing here does I/O."""
