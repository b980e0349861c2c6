name: mirror_plain
