import pytest
import torch
import yaml
from huggingface_hub import constants

from sqrc_env.checks import dotted
from sqrc_env.errors import SettingError
from sqrc_env.settings import ARMS
from sqrc_env.trainers.launch import prepare
from tests.support import SMOLLM, launch_config

MODELS = {
    "qwen2.5_3b": "Qwen/Qwen2.5-3B-Instruct",
    "qwen2.5_7b": "Qwen/Qwen2.5-7B-Instruct",
    "llama3.2_3b": "meta-llama/Llama-3.2-3B-Instruct",
    "phi4_mini": "microsoft/Phi-4-mini-instruct",
    "smollm2_135m": SMOLLM,
}
STOPS = ["</search>", "</answer>"]
RECIPE = {
    "trainer.epochs": 1,
    "trainer.train_batch_size": 256,
    "trainer.policy_mini_batch_size": 256,
    "trainer.placement.policy_num_gpus_per_node": 2,
    "trainer.policy.model.lora.rank": 0,
    "trainer.policy.optimizer_config.lr": 1e-6,
    "trainer.policy.optimizer_config.max_grad_norm": 1.0,
    "trainer.algorithm.advantage_estimator": "grpo",
    "trainer.algorithm.use_kl_loss": False,
    "trainer.algorithm.use_kl_in_reward": False,
    "trainer.algorithm.policy_loss_type": "regular",
    "trainer.algorithm.loss_reduction": "token_mean",
    "trainer.algorithm.grpo_norm_by_std": True,
    "trainer.algorithm.off_policy_correction.tis_ratio_type": "token",
    "trainer.algorithm.off_policy_correction.token_tis_ratio_clip_high": 2.0,
    "generator.n_samples_per_prompt": 8,
    "generator.max_turns": 10,
    "generator.use_conversation_multi_turn": False,
    "generator.inference_engine.num_engines": 2,
    "generator.sampling_params.temperature": 1.0,
    "generator.sampling_params.top_p": 1.0,
    "generator.sampling_params.max_generate_length": 500,
    "generator.sampling_params.stop": STOPS,
    "generator.eval_sampling_params.stop": STOPS,
    "generator.eval_sampling_params.max_generate_length": 500,
}


@pytest.fixture
def dry_run(bm25_study, toy_model, tmp_path, capsys, monkeypatch):
    """The resolved settings by dotted name, and all that was printed."""
    # The paper's models are large or gated, and a dry run must not need them.
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def run(*overrides):
        capsys.readouterr()
        common = (f"study={bm25_study}", f"runs_dir={tmp_path}", "dry_run=true")
        assert prepare(launch_config(*common, *overrides)) is None
        assert not list(tmp_path.iterdir())
        printed = capsys.readouterr().out
        settings = printed[printed.index("\ndata:\n") :].partition("\n\n")[0]
        return dict(dotted(yaml.safe_load(settings))), printed

    return run


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("arm", ARMS)
def test_a_dry_run_resolves_to_the_recipe(dry_run, bm25_study, arm, model):
    settings, printed = dry_run(f"arm={arm}", f"model={model}", "seed=2")
    assert {name: settings[name] for name in RECIPE} == RECIPE
    assert settings["trainer.policy.model.path"] == MODELS[model]
    assert settings["trainer.seed"] == 2
    assert settings["generator.max_input_length"] == (7680 if model == "smollm2_135m" else 8192)
    assert settings["data.train_data"] == [str(bm25_study / "arms" / arm / "train.parquet")]
    assert "leaves out 164 questions" in printed


def test_warm_up_and_intervals_are_a_tenth_of_the_steps(dry_run):
    settings, printed = dry_run("batch_size=2")
    assert "210 steps" in printed
    tenths = ("policy.optimizer_config.num_warmup_steps", "ckpt_interval", "eval_interval")
    assert [settings[f"trainer.{name}"] for name in tenths] == [21] * 3


def test_each_run_has_checkpoints_of_its_own(dry_run):
    launches = [["arm=A"], ["arm=D"], ["arm=D", "seed=2"], ["arm=D", "learning_rate=2e-6"]]
    assert len({dry_run(*one)[0]["trainer.ckpt_path"] for one in launches}) == 4
    smaller = dry_run("arm=A", "skyrl.trainer.micro_train_batch_size_per_gpu=1")[0]
    assert smaller["trainer.ckpt_path"] == dry_run("arm=A")[0]["trainer.ckpt_path"]


def test_any_setting_can_be_overridden_for_several_nodes(dry_run):
    settings, printed = dry_run(
        "trainer.gpus=8",
        "skyrl.trainer.placement.policy_num_nodes=2",
        "skyrl.generator.inference_engine.tensor_parallel_size=4",
        "skyrl.trainer.train_batch_size=128",
        "skyrl.trainer.algorithm.eps_clip_high=0.28",
    )
    assert settings["generator.inference_engine.num_engines"] == 4
    assert settings["trainer.algorithm.eps_clip_high"] == 0.28
    assert "3 steps" in printed


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("skyrl.trainer.epochs=abc", "skyrl.trainer.epochs='abc'"),
        ("skyrl.trainer.policy.optimizer_config.weight_decay=much", "weight_decay='much'"),
        ("skyrl.trainer.seed=abc", "set seed"),
        ("skyrl.trainer.sed=3", "sed"),
        ("skyrl.trainer.policy_mini_batch_size=100", "divisible"),
        ("skyrl.trainer.ckpt_path=/shared", "set run_dir"),
        ("skyrl.generator.batched=true", "multi-turn"),
        ("batch_size=512", "more than the 420 training"),
        ("context_tokens=100", "would drop 462 prompts"),
        pytest.param(f"prompt='{'Think. ' * 4000}{{question}}'", "a prompt has 8,", id="prompt"),
    ],
)
def test_a_wrong_setting_is_named(dry_run, override, message):
    with pytest.raises(SettingError, match=message):
        dry_run("model=smollm2_135m", override)


def test_a_real_launch_says_at_once_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    with pytest.raises(SettingError, match=r"lacks .*GPUs \(0 found"):
        prepare(launch_config(f"runs_dir={tmp_path}"))
    assert not list(tmp_path.iterdir())
