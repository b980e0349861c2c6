name: e5-small
