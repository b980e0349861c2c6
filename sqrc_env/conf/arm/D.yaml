name: D
