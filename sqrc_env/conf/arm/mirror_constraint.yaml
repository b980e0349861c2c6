name: mirror_constraint
