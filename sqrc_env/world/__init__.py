"""People, their relations and the articles about them."""
