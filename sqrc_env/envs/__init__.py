"""Gymnasium environments and their recorder."""
