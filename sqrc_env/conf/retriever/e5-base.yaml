name: e5-base
