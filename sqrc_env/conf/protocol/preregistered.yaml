name: preregistered
