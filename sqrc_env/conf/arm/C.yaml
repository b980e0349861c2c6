name: C
