"""Hand-made data and small helpers that tests share."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sqrc_env.cli.hydra_config import compose_config
from sqrc_env.data.dataset import Corpus, Dataset, Document, Question, Scoring
from sqrc_env.data.generated import world_corpus
from sqrc_env.questions.evaluator import evaluate
from sqrc_env.questions.prolog_query import write_query
from sqrc_env.settings import RetrieverSettings
from sqrc_env.trainers.config import PairLaunch, checked
from sqrc_env.trainers.main import hydra_overrides
from sqrc_env.world.world import World

BM25 = RetrieverSettings("bm25")
E5_SMALL = RetrieverSettings("e5-small")

PEOPLE = {
    "Ann Lee": ("female", "1900-01-01", "baker", "chess"),
    "Bo Ray": ("male", "1899-05-05", "politician's assistant", "hiking/backpacking"),
    "Cy Fox": ("male", "1925-03-03", "baker", "water polo"),
    "Di Fox": ("female", "1925-03-03", "judge", "polo"),
    "Ed Orr": ("male", "1950-07-07", "miner", 'checkers ("draughts") \\ <b>'),
    "Flo Orr": ("female", "1926-02-02", "nurse", "chess"),
}


def family():
    """Ann and Bo have the twins Cy and Di. Cy and Flo have Ed. Ann's friends are Ed and Flo."""
    names = ("gender", "dob", "job", "hobby")
    attributes = {name: {p: row[i] for p, row in PEOPLE.items()} for i, name in enumerate(names)}
    parents = [(c, p) for c in ("Cy Fox", "Di Fox") for p in ("Ann Lee", "Bo Ray")]
    parents += [("Ed Orr", "Cy Fox"), ("Ed Orr", "Flo Orr")]
    return World(list(PEOPLE), attributes, parents, [("Ann Lee", "Ed Orr"), ("Flo Orr", "Ann Lee")])


def family_dataset(*asked):
    """Each of `asked` is a question's text and its structure."""
    world, questions = family(), []
    for number, (text, structure) in enumerate(asked):
        answers, gold, _ = evaluate(world, structure)
        extra = {"category": structure.category, "prolog": write_query(structure)}
        questions.append(Question(f"q{number}", text, answers, gold, Scoring.SET, **extra))
    return Dataset("family", "sqrc", world_corpus(world), tuple(questions), world)


def question(answers=("Ann Lee",), scoring=Scoring.SET, **fields):
    basics = {"id": "q", "question": "Who is the mother of Cy Fox?", "gold_docs": ("Cy Fox",)}
    return Question(answers=tuple(answers), scoring=scoring, **basics | fields)


def corpus(*texts):
    return Corpus(Document(f"d{number}", "", text) for number, text in enumerate(texts))


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def python(code, timeout=300, **environment):
    """What the code prints in a new process."""
    run = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def program(*names):
    """The path of a system program. Without it the test skips, except in CI."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return path


SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def launch_config(*overrides):
    return compose_config("train", hydra_overrides([str(override) for override in overrides]))


def pair_launch(*overrides):
    return checked(PairLaunch, compose_config("query2agent", hydra_overrides(list(overrides))))


def board(folder):
    """What TensorBoard shows of a run: {tag: {step: value}}, for scalars and for text."""
    events = EventAccumulator(str(folder / "tensorboard"), {"scalars": 0, "tensors": 0}).Reload()
    tags = events.Tags()
    return {tag: {e.step: e.value for e in events.Scalars(tag)} for tag in tags["scalars"]} | {
        tag.removesuffix("/text_summary"): {
            e.step: e.tensor_proto.string_val[0].decode() for e in events.Tensors(tag)
        }
        for tag in tags["tensors"]
    }


@contextmanager
def mock_server(answer):
    """`answer(path, body)` gives a status and a reply. Yields the URL and the bodies received."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            received.append(body := json.loads(sent) if sent else None)
            status, reply = answer(self.path, body)
            if status:
                content = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(256)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()


@contextmanager
def served(*arguments):
    """`sqrc serve` in a process of its own. Yields its URL and its process id."""
    command = [script("sqrc"), "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1].removesuffix("/retrieve"), process.pid
        finally:
            process.kill()


def script(name):
    return Path(sys.executable).with_name(name)
