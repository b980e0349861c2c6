import pytest

from sqrc_env.trainers import query2agent
from tests.support import board, pair_launch
from tests.with_skyrl import stand_ins
from tests.with_skyrl.test_loop import SMALL, experiment

TRACE = "Support: So. Label: 2\nObjections: No. Label: 1\nJudge: Yes. <verdict>2</verdict>"


def test_skyrl_trains_on_the_verifier_reward_with_kl(toy_model, tmp_path, monkeypatch):
    monkeypatch.setenv("TENSORBOARD_DIR", "")
    for check in ("check_requirements", "require_extra"):
        monkeypatch.setattr(query2agent, check, lambda *_: None)
    # SFT runs on TRL, and is tested with it.
    (tmp_path / "run").mkdir()
    monkeypatch.setattr(query2agent, "_run_sft", lambda _, plan, __: link(plan.folder, toy_model))
    monkeypatch.setattr(stand_ins.Engine, "turn", lambda *_: TRACE)
    settings = (f"model.path={toy_model}", f"run_dir={tmp_path / 'run'}", "pairs=90", "kl=0.02")
    made = experiment(query2agent.prepare(pair_launch(*SMALL, *settings)))
    algorithm, reference = made.cfg.trainer.algorithm, made.cfg.trainer.ref.model.path
    assert (algorithm.use_kl_loss, algorithm.kl_loss_coef) == (True, 0.02)
    assert reference == made.cfg.trainer.policy.model.path == str(tmp_path / "run/sft")
    assert made.finish().steps == 2
    shown = board(tmp_path / "run")
    assert shown["eval/exact_match"][0] == pytest.approx(1 / 3)
    assert shown["skyrl/eval/all/avg_score"][0] == pytest.approx(1 / 3 + 0.1)
    assert made.engine.requests[0]["stop"] == ["</verdict>"]


def link(folder, weights):
    (folder / "sft").symlink_to(weights)
    return folder / "sft"
