"""Certified pools and the training arms mixed from them."""
