"""`sqrc generate` beside `pw-generate`, which needs Python 3.12, SWI-Prolog and this on PATH:

pip install phantom-wiki==1.0.3
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import heading, row, run

from sqrc_env.settings import POOLS

# PhantomEnvironments' settings for a world of about 1,000 people.
PHANTOM_WIKI = (
    "pw-generate --seed 1 --question-depth 16 --num-family-trees 100 --max-family-tree-size 10 "
    "--max-family-tree-depth 10 --num-sampling-attempts 500 --easy-mode --article-format json "
    "--question-format json --skip-solution-traces --use-multithreading --output-dir theirs"
)


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        generate = "sqrc generate --seed 7 --out ours --overwrite"
        heading("Questions", "phantom-wiki", "SQRC", "Gain")
        for per_template in (50, 1_450):
            theirs = run(f"{PHANTOM_WIKI} --num-questions-per-type {per_template}", folder)
            # A line at a time, since a child's peak memory is never below its parent's.
            with (folder / "theirs" / "questions.json").open() as lines:
                size = sum('"question":' in line for line in lines)
            ours = run(f"{generate} --pool hops --questions {size}", folder)
            row(f"{size:,}", theirs, ours, f"{theirs.seconds / ours.seconds:.0f}x")
        heading("Work", "Time and peak memory")
        for pool in POOLS:
            row(f"55,000 `{pool}`", run(f"{generate} --pool {pool} --questions 55000", folder))
        for questions in (1, 2_000):
            cost = run(f"{generate} --people 1000000 --questions {questions}", folder)
            row(f"1,000,000 people, --questions {questions}", cost)


if __name__ == "__main__":
    main()
