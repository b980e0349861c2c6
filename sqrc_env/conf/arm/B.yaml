name: B
