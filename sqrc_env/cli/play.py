"""`sqrc play`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

from sqrc_env.cli.options import RETRIEVER_HELP, CorpusPath, Kappa, MaxTurns, TopK
from sqrc_env.data.splits import WHOLE
from sqrc_env.errors import SettingError
from sqrc_env.report.terminal import say
from sqrc_env.settings import DEFAULT_POOL, SCALES, EpisodeSettings

if TYPE_CHECKING:
    from sqrc_env.envs.search_env import SearchEnv

_HOW = "Type words to search, `answer a, b` to answer, or `quit`. Tagged turns work too."
_HELP = ("", "help", "?")
_QUIT = ("quit", "exit")


def play(
    what: Annotated[
        str, Argument(help="A pool, an arm, their Gymnasium id or a dataset's path.")
    ] = DEFAULT_POOL,
    scale: Annotated[
        str | None, Option(help=f"One of: {', '.join(SCALES)}. Default: tiny.")
    ] = None,
    retriever: Annotated[str | None, Option(help=RETRIEVER_HELP)] = None,
    corpus: CorpusPath = None,
    top_k: TopK = EpisodeSettings.top_k,
    max_turns: MaxTurns = EpisodeSettings.max_turns,
    kappa: Kappa = None,
    seed: Annotated[int | None, Option(min=0, help="Fixes the order of the questions.")] = None,
    log_dir: Annotated[Path | None, Option(help="For TensorBoard and transcripts.")] = None,
) -> None:
    """Play episodes yourself, in the terminal."""
    import gymnasium as gym

    from sqrc_env import ENV_IDS

    ids = {name: key for key, source in ENV_IDS.items() for name in (key, source)}
    dataset_id = ids["dataset"]
    keywords: dict[str, Any]
    if ids.get(what, dataset_id) != dataset_id:
        env_id, keywords = ids[what], {"scale": scale or "tiny", "corpus": corpus}
    elif Path(what).exists():
        env_id, keywords = (
            dataset_id,
            {"scale": scale, "corpus": corpus, "path": what, "split": WHOLE},
        )
    else:
        names = ", ".join(source for key, source in ENV_IDS.items() if key != dataset_id)
        raise SettingError(f"{what!r} is not a dataset's path or one of: {names}")
    keywords |= {"retriever": retriever, "kappa": kappa, "log_dir": log_dir}
    given = {name: value for name, value in keywords.items() if value is not None}
    env = cast("SearchEnv", gym.make(env_id, top_k=top_k, max_turns=max_turns, **given))
    say(_HOW)
    while _play_episode(env, seed):
        seed = None


def _play_episode(env: "SearchEnv", seed: int | None) -> bool:
    """Whether the player saw it through."""
    _, info = env.reset(seed=seed)
    say(f"\n{info['question']}", "bold")
    for turn in range(1, env.max_turns + 1):
        typed = _read(f"[{turn}/{env.max_turns}] ")
        if typed is None:
            return False
        observation, reward, terminated, truncated, info = env.step(_as_turn(typed))
        say(observation)
        if terminated or truncated:
            break
    say(
        f"Reward {reward:.2f} ({info['end_reason']}). Answers: {', '.join(info['answers'])}", "bold"
    )
    shown = (name for name in ("kappa", "mu", "searches") if name in info)
    say("  ".join(f"{name} {info[name]:.3g}" for name in shown))
    return True


def _read(prompt: str) -> str | None:
    try:
        while (typed := input(prompt).strip()).lower() in _HELP:
            say(_HOW)
    except EOFError:
        return None
    return None if typed.lower() in _QUIT else typed


def _as_turn(typed: str) -> str:
    from sqrc_env.episode.tags import answer_turn, read_turn, search_turn

    turn = read_turn(typed)
    if turn.query is not None or turn.answer is not None:
        return typed
    command, _, rest = typed.partition(" ")
    command = command.lower().removesuffix(":")
    if command == "answer":
        return answer_turn([rest])
    return search_turn(rest if command == "search" else typed)
