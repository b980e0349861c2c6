"""One module for each layout that data comes in."""
