"""The shortcut ledger and the scripted solver."""
