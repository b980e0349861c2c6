"""The commands that a language model bounds, and those that follow them, at two sizes."""

from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import heading, row, run

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHORT = "--turn-tokens 16"
# In order, in one folder, with `{}` for the size.
COMMANDS = {
    "`sqrc-train`, episodes": "sqrc-train trainer=local model=smollm2_135m scale=tiny "
    "retriever=bm25 batch_size=1 samples={} max_steps=1 turn_tokens=16 eval_questions=0 run_dir=r",
    "`sqrc eval`, questions": f"sqrc eval r {SHORT} --sample {{}}",
    "`sqrc verdict` on that run": "sqrc verdict r",
    "`sqrc route`, questions": f"sqrc route {MODEL} {SHORT} --retriever bm25 --top-k 1 "
    "--max-turns 2 --sample {} --out routes",
    "`sqrc annotate`, pairs": f"sqrc annotate {MODEL} {SHORT} --rounds 1 --sample {{}} --out done",
    "`sqrc refine` on those": "sqrc refine done --out skills",
}
SIZES = (4, 40)


def main() -> None:
    heading("Command", *map(str, SIZES))
    with TemporaryDirectory() as folder:
        for name, command in COMMANDS.items():
            row(name, *(run(command.format(size), Path(folder, str(size))) for size in SIZES))


if __name__ == "__main__":
    main()
