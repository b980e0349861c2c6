"""Search routing: teaching a model when to search at all."""
