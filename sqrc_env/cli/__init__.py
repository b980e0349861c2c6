"""The sqrc command."""
