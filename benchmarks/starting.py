"""What a first run costs. Models are already downloaded, and SQRC's cache starts empty."""

from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import heading, row, run

HEADLINE = "import gymnasium, sqrc_env; gymnasium.make('SQRC-HopsConstraints-v0').reset()"
LOAD_MODEL = "import sentence_transformers as s; s.SentenceTransformer('intfloat/e5-base-v2')"

# The commands of a group run in order, and share a cache.
GROUPS = [
    {"`sqrc demo`": "sqrc demo"},
    {
        "the README's `gym.make`, first build": f'python -c "{HEADLINE}"',
        "the same, later start": f'python -c "{HEADLINE}"',
        "importing sentence-transformers and loading e5-base-v2": f'python -c "{LOAD_MODEL}"',
    },
    {
        "`sqrc build scale=tiny`": "sqrc build --out tiny scale=tiny",
        "the same with another budget": "sqrc build --out other scale=tiny rho_max=0.05",
    },
]


def main() -> None:
    heading("Work", "Time and peak memory")
    for group in GROUPS:
        with TemporaryDirectory() as folder:
            for name, command in group.items():
                row(name, run(command, Path(folder)))


if __name__ == "__main__":
    main()
