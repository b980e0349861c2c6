name: solvable
